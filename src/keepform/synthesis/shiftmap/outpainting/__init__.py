"""What outpainting adds to the engine: a padded source, and unary terms for what lies beyond the photo."""
