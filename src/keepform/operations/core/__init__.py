"""What the operations share: their declaration, the photo that they work on, and running one."""
