"""Tell what runs did: how one ended, and what changed from one publication to the next."""
