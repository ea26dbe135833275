"""What runs leave for later ones: ideas, deals, answers and spend, in SQLite or PostgreSQL."""

from incubator.ledger.ledger import Ledger
from incubator.ledger.spend import Claim

__all__ = ["Claim", "Ledger"]
