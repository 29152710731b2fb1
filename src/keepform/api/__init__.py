"""The public Python functions, one a command. They read inputs, name outputs, and hand a recipe to `scene`."""
