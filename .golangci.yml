version: "2"

run:
  timeout: 10m

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - usestdlibvars
    - usetesting

  exclusions:
    presets:
      - std-error-handling # Close, Remove and printing
    rules:
      # A test may reach across layers to build its fixtures.
      - path: _test\.go
        linters: [depguard]

  settings:
    gocritic:
      disabled-checks: [ifElseChain, appendAssign, mapKey]
    staticcheck:
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1001] # the default, less De Morgan
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point down: faces, description, control, task, data, storage. Analysis stands beside them. The
    # vocabulary (conf and the packages listed after it) is open to all, except that data never reads conf or job.
    depguard:
      rules:
        # Nothing but a command imports a face.
        below-faces:
          files: ["**/internal/{replay,trial,locate,preflight,engine,coordinator,worker,task,script,reaper,workdir,explain,split,input,output,record,keyspec,builtin,sorter,shuffle,balance,arena,codec,seqfile,plaintext,store,history,doctor,report,conf,job,id,event,counter,problem,home,javatext,printable,show}/**"]
          deny: [
            {pkg: kozo/internal/cli$}, {pkg: kozo/internal/hadoopcli$}, {pkg: kozo/internal/fsshell$},
            {pkg: kozo/internal/shim$}, {pkg: kozo/internal/progress$}, {pkg: kozo/internal/web$}]
        # Checks come before a job runs: only the faces and the engine, their common entry, ask for them.
        below-description:
          files: ["**/internal/{coordinator,worker,task,script,reaper,workdir,explain,split,input,output,record,keyspec,builtin,sorter,shuffle,balance,arena,codec,seqfile,plaintext,store,history,doctor,report,conf,job,id,event,counter,problem,home,javatext,printable,show}/**"]
          deny: [
            {pkg: kozo/internal/preflight$}, {pkg: kozo/internal/replay$}, {pkg: kozo/internal/trial$}]
        # A task knows nothing of scheduling.
        below-control:
          files: ["**/internal/{task,script,reaper,workdir,explain,split,input,output,record,keyspec,builtin,sorter,shuffle,balance,arena,codec,seqfile,plaintext,store,history,doctor,report,conf,job,id,event,counter,problem,home,javatext,printable,show}/**"]
          deny: [
            {pkg: kozo/internal/engine$}, {pkg: kozo/internal/coordinator$}, {pkg: kozo/internal/worker$}]
        # Data knows nothing of processes.
        below-task:
          files: ["**/internal/{split,input,output,record,keyspec,builtin,sorter,shuffle,balance,arena,codec,seqfile,plaintext,store,history,doctor,report,conf,job,id,event,counter,problem,home,javatext,printable,show}/**"]
          deny: [
            {pkg: kozo/internal/task$}, {pkg: kozo/internal/script$}, {pkg: kozo/internal/workdir$},
            {pkg: kozo/internal/explain$}, {pkg: kozo/internal/reaper$}]
        # Stores move bytes, and analysis reads histories alone.
        below-data:
          files: ["**/internal/{store,history,doctor,report}/**"]
          deny: [
            {pkg: kozo/internal/split$}, {pkg: kozo/internal/input$}, {pkg: kozo/internal/output$},
            {pkg: kozo/internal/record$}, {pkg: kozo/internal/keyspec$}, {pkg: kozo/internal/builtin$},
            {pkg: kozo/internal/sorter$}, {pkg: kozo/internal/shuffle$}, {pkg: kozo/internal/balance$},
            {pkg: kozo/internal/codec$}, {pkg: kozo/internal/seqfile$}, {pkg: kozo/internal/plaintext$}]
        # Data is testable without a job.
        jobless:
          files: ["**/internal/{split,input,output,record,keyspec,builtin,sorter,shuffle,balance,arena,codec,seqfile,plaintext}/**"]
          deny: [
            {pkg: kozo/internal/conf$}, {pkg: kozo/internal/job$}]
        # Running a task never depends on analysing one.
        beside-analysis:
          files: ["**/internal/{task,script,reaper,workdir,explain,split,input,output,record,keyspec,builtin,sorter,shuffle,balance,arena,codec,seqfile,plaintext,store,conf,job,id,event,counter,problem,home,javatext,printable,show}/**"]
          deny: [
            {pkg: kozo/internal/history$}, {pkg: kozo/internal/doctor$}, {pkg: kozo/internal/report$}]
