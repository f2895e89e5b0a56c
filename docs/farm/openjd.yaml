# An Open Job Description template with one task for each shard of a shot.
#   openjd run openjd.yaml -p 'Input=shot.####.exr' -p Chain=review -p 'Output=review/shot.####.png'
specificationVersion: jobtemplate-2023-09
name: postfx
parameterDefinitions:
  - { name: Input, type: PATH, dataFlow: IN }
  - { name: Chain, type: STRING, default: review, description: "A built-in chain, or an absolute path." }
  - { name: Output, type: PATH, dataFlow: OUT }
  - { name: Shards, type: INT, default: 4, minValue: 1 }
steps:
  - name: apply
    parameterSpace:
      taskParameterDefinitions:
        - { name: Shard, type: INT, range: "1-{{Param.Shards}}" }
    script:
      actions:
        onRun:
          command: postfx
          # The device is pinned so that every worker gives the same bytes.
          args:
            - apply
            - "{{Param.Input}}"
            - --chain={{Param.Chain}}
            - --output={{Param.Output}}
            - --shard={{Task.Param.Shard}}/{{Param.Shards}}
            - --device=cpu
            - --resume
          cancelation:
            mode: NOTIFY_THEN_TERMINATE
