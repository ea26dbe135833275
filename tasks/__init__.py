"""The role modules say what to ask, and `call.py` has the `@task` and its `.map()`."""
