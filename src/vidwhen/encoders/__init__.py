"""The image-text encoder: fetching weights, building graphs and running them."""
