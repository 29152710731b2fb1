"""StructDiff: the network, its losses and training, and the models that it leaves on disk."""
