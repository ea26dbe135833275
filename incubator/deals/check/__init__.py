"""Tries each seat on invented work whose right answer is plain."""
