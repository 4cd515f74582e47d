"""The measures of similarity between two texts."""
