"""Looks a deal or an idea up on the web. Only the search service is called, never a page."""

from incubator.evidence.queries import deal_queries, idea_queries
from incubator.evidence.searching import check_key, search

__all__ = ["check_key", "deal_queries", "idea_queries", "search"]
