"""The least that Prefect can do: one flow with one task, which prints the moment it runs."""

import time

from prefect import flow, task


@task
def first_call() -> None:
    print(time.monotonic())


@flow
def bare() -> None:
    first_call()


if __name__ == "__main__":
    bare()
