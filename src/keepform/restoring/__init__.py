"""Carrying a product's true lettering from its photo into a generated picture of it. `restorer` has the steps."""
