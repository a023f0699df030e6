# configure -> checksum -> fetch@experiment -> train@experiment -> evaluate@experiment -> report -> track
# params.yaml lists the experiments, and conf/ defines them. A stage reruns only when its own
# resolved config, its data or the code that it uses has changed.
stages:
  configure:
    desc: Compose each experiment with Hydra, and check it.
    cmd: python src/stage.py configure
    deps:
      - conf
      - src/svrlab/config
      - src/svrlab/stages/configure.py
      - src/svrlab/stages/project.py
    params:
      - params.yaml:
    outs:
      - build/config

  checksum:
    desc: Notice a change in the files that the experiments read.
    cmd: python src/stage.py checksum
    always_changed: true
    deps:
      - build/config
    outs:
      - build/checksums

  fetch:
    foreach: ${experiments}
    do:
      desc: Copy, download or generate the table.
      cmd: python src/stage.py fetch ${item}
      deps:
        - build/config/${item}.source.yaml
        - build/checksums/${item}.txt
        - src/svrlab/data/sources.py
      outs:
        - data/fetched/${item}:
            persist: true  # in a clone, it may be the only copy of a table outside the project

  train:
    foreach: ${experiments}
    do:
      desc: Tune every model on the same folds, and refit the winner on all rows.
      cmd: python src/stage.py train ${item}
      deps:
        - build/config/${item}.yaml
        - build/checksums/${item}.txt
        - data/fetched/${item}
        - src/svrlab/data
        - src/svrlab/solver
        - src/svrlab/models
        - src/svrlab/search
        - src/svrlab/training
        - src/svrlab/prediction
        - src/svrlab/evaluation
        - src/svrlab/stages/train.py
        - src/svrlab/stages/training_store.py
      outs:
        - reports/${item}/model.skops
        - reports/${item}/models

  evaluate:
    foreach: ${experiments}
    do:
      desc: Score and compare the models, and write the figures, tables and report.
      cmd: python src/stage.py evaluate ${item}
      deps:
        - build/config/${item}.yaml
        - data/fetched/${item}
        - reports/${item}/model.skops
        - reports/${item}/models
        - src/svrlab/data
        - src/svrlab/solver
        - src/svrlab/models
        - src/svrlab/search
        - src/svrlab/training
        - src/svrlab/prediction
        - src/svrlab/evaluation
        - src/svrlab/reporting
        - src/svrlab/stages/train.py
        - src/svrlab/stages/evaluate.py
        - src/svrlab/stages/report.py
      outs:
        - build/summaries/${item}.json
        - reports/${item}/config.yaml
        - reports/${item}/summary.json
        - reports/${item}/report.html
        - reports/${item}/tables
        - reports/${item}/report.md:
            cache: false
      metrics:
        - reports/${item}/metrics.json:
            cache: false
      plots:
        - reports/${item}/figures
        - build/plots/${item}.csv:
            template: scatter
            title: ${item}
            x: actual
            y: prediction

  report:
    desc: Write the index, and fail if a result differs from its experiment's `expect`.
    cmd: python src/stage.py report
    deps:
      - build/summaries
      - src/svrlab/reporting
      - src/svrlab/stages/report.py
    params:
      - experiments
    outs:
      - reports/index.html
      - reports/README.md:
          cache: false
      - reports/reproduction.md:
          cache: false

  track:
    desc: Log to MLflow whatever it does not have yet.
    cmd: python src/stage.py track
    always_changed: true
    deps:
      - reports/README.md
