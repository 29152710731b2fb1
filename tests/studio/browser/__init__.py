"""The page in real Chromium. As a package, so that its tests can share one browser."""
