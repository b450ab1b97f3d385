"""Running a plan: the executor, lining up, windows and clocks."""
