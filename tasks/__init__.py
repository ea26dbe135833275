"""One model call each. The role modules say what to ask; `call` runs it as a Prefect task."""
