"""The DreamBooth benchmark: its subjects and prompts, and the grid of pictures made from them."""
