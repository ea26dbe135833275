"""Screening real companies, with no Prefect in it: whom to ask next, and what the answers add up to."""
