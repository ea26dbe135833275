# `prefect deploy --all` registers these. docs/deployment.md has the steps.
# With no `pull` section, runs work in the folder that you deploy from: they read its pipeline.yaml
# and .env, and write to its out/. Keys never go in this file.
name: incubator

definitions:
  pool: &pool
    name: incubator
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: "30"
        # Three log lines for each call would bury the progress of the ventures.
        PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL: WARNING
  rescue_trigger: &rescue_trigger
    match: {prefect.resource.id: prefect.flow-run.*}
    for_each: [prefect.resource.id]
    parameters: {resource: "{{ event.resource.id }}"}

deployments:
  - name: on-demand
    entrypoint: incubator.flows.pipeline.incubator_flow
    work_pool: *pool

  - name: nightly
    entrypoint: incubator.flows.pipeline.incubator_flow
    work_pool: *pool
    schedules:
      # Before 01:00 UTC, when DeepSeek's prices double.
      - {cron: "0 23 * * *", timezone: UTC}
    parameters:
      unattended: true
      sectors: []  # such as [fintech, climate, health]: each night takes the next
    # Nights never overlap, and of several missed nights one runs.
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}

  - name: on-demand
    entrypoint: incubator.flows.screen.screen_flow
    work_pool: *pool

  # Reads `pipeline.deals` in pipeline.yaml afresh. Set that, then make the schedule active.
  - name: nightly
    entrypoint: incubator.flows.screen.screen_flow
    work_pool: *pool
    schedules:
      - {cron: "0 22 * * *", timezone: UTC, active: false}
    parameters:
      unattended: true
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}

  - name: on-demand
    entrypoint: incubator.flows.develop.develop_flow
    work_pool: *pool
    # Blank, so that resume_dir alone can finish a run.
    parameters: {run_dir: "", venture: ""}

  - name: on-demand
    entrypoint: incubator.flows.ask.ask_flow
    work_pool: *pool
    parameters: {name_or_id: "", question: ""}

  - name: cohorts
    entrypoint: incubator.flows.cohorts.cohorts_flow
    work_pool: *pool

  # Resumes the runs above when their process or worker dies. Prefect starts it by itself.
  - name: rescue
    entrypoint: incubator.flows.rescue.rescue_flow
    work_pool: *pool
    triggers:
      - <<: *rescue_trigger
        name: "incubator: a run crashed"
        match_related:
          - prefect.resource.role: flow
            prefect.resource.name: [incubator, incubator-screen, incubator-develop, incubator-ask, incubator-cohorts]
          - {prefect.resource.role: deployment}
        expect: [prefect.flow-run.Crashed]
      - <<: *rescue_trigger
        name: "incubator: a run fell silent"
        match_related:
          - prefect.resource.role: flow
            prefect.resource.name: [incubator, incubator-screen, incubator-develop, incubator-ask, incubator-cohorts, incubator-rescue]
          - {prefect.resource.role: deployment}
        posture: Proactive
        within: 70
        after: [prefect.flow-run.Pending, prefect.flow-run.heartbeat]
        expect:
          - prefect.flow-run.heartbeat
          - prefect.flow-run.Completed
          - prefect.flow-run.Partial
          - prefect.flow-run.Failed
          - prefect.flow-run.Refused
          - prefect.flow-run.Cancelled
          - prefect.flow-run.Skipped
          - prefect.flow-run.Crashed
          - prefect.flow-run.Abandoned
