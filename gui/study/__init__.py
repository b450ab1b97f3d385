"""The viewer study: building it, its site and its report."""
