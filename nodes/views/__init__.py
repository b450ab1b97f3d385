"""What figures, pages and viewers share."""
