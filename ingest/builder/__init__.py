"""Sentences to items, after the appendix "Constructing the ConGen items" of the generics paper."""
