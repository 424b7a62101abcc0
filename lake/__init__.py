"""Settings, the embedded server, the tables, and reads and bulk writes."""
