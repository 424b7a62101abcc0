"""The study file, the Prefect flow and the command line: all the wiring."""
