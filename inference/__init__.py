"""Text in, numbers out. Local models need only torch, transformers and numpy."""
