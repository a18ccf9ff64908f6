"""Who beats whom, as people keep it: logs of battles, lists of pairs, charts, and task scores."""
