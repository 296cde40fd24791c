agenttape: 1
recorded_at: "2026-12-25T13:03:59+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: fetch
    request: {arguments: {kind: json}}
    response:
      result:
        $type: dict
        value:
          - [b, [1, 1.0, true, null]]
          -
            - a
            -
              - "no"
              - "12:30"
              - "0123"
              - |
                two
                lines
          - [$type, mine]
    duration_ms: 0
    hash: "9947c77f313cc3e7"
  - seq: 2
    kind: tool
    name: fetch
    request: {arguments: {kind: collections}}
    response:
      result:
        - {$type: tuple, value: [1, 2]}
        - {$type: set, value: [3]}
        - {$type: frozenset, value: [4]}
        - {$type: deque, value: [5]}
        - {$type: dict, value: [[6, six], [{$type: tuple, value: [7]}, seven]]}
    duration_ms: 0
    hash: "244c31a51c67c471"
  - seq: 3
    kind: tool
    name: fetch
    request: {arguments: {kind: binary}}
    response:
      result:
        - {$type: bytes, value: AP8=}
        - {$type: bytearray, value: YWI=}
        - {$type: str, value: "7aCA"}
    duration_ms: 0
    hash: e8b4274ce62e9860
  - seq: 4
    kind: tool
    name: fetch
    request: {arguments: {kind: times}}
    response:
      result:
        - {$type: date, value: "2026-01-02"}
        - {$type: time, value: "03:04:05"}
        - {$type: datetime, value: "2026-01-02T03:04:00+00:00"}
        - {$type: timedelta, value: "86400.000002s"}
    duration_ms: 0
    hash: "56c714fda3de649b"
  - seq: 5
    kind: tool
    name: fetch
    request: {arguments: {kind: numbers}}
    response:
      result:
        - {$type: decimal, value: "1.10"}
        - {$type: fraction, value: "1/3"}
        - {$type: complex, value: "(1+2j)"}
        - {$type: float, value: inf}
        - 1180591620717411303424
    duration_ms: 0
    hash: "501012c723b2aab4"
  - seq: 6
    kind: tool
    name: fetch
    request: {arguments: {kind: vectors}}
    response:
      result:
        - [0.0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0, 1.125, 1.25, 1.375, 1.5, 1.625, 1.75, 1.875, 2.0, 2.125, 2.25, 2.375, 2.5, 2.625, 2.75, 2.875, 3.0, 3.125, 3.25, 3.375, 3.5, 3.625, 3.75, 3.875, 4.0, 4.125, 4.25, 4.375, 4.5, 4.625, 4.75, 4.875, 5.0, 5.125, 5.25, 5.375, 5.5, 5.625, 5.75, 5.875, 6.0, 6.125, 6.25, 6.375, 6.5, 6.625, 6.75, 6.875, 7.0, 7.125, 7.25, 7.375, 7.5, 7.625, 7.75, 7.875]
        - [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0, 2.1, 2.2, 2.3, 2.4, 2.5, 2.6, 2.7, 2.8, 2.9, 3.0, 3.1, 3.2, 3.3, 3.4, 3.5, 3.6, 3.7, 3.8, 3.9, 4.0, 4.1, 4.2, 4.3, 4.4, 4.5, 4.6, 4.7, 4.8, 4.9, 5.0, 5.1, 5.2, 5.3, 5.4, 5.5, 5.6, 5.7, 5.8, 5.9, 6.0, 6.1, 6.2, 6.3]
    duration_ms: 0
    hash: da2b5cf85a0dcd8e
  - seq: 7
    kind: tool
    name: fetch
    request: {arguments: {kind: names}}
    response:
      result:
        - {$type: uuid, value: "00000000-0000-0000-0000-000000000011"}
        - {$type: posix_path, value: a/b.txt}
        - {$type: secret, value: "<redacted:1>"}
    duration_ms: 0
    hash: b877a99e2adc03b9
  - seq: 8
    kind: tool
    name: fetch
    request: {arguments: {kind: classes}}
    response:
      result:
        - $type: dataclass
          class: tests.compat.programs.tools:Parcel
          value:
            size: {$type: enum, class: "tests.compat.programs.tools:Size", value: s, name: SMALL}
            at:
              $type: namedtuple
              class: tests.compat.programs.tools:Point
              value: {x: 1, "y": 2}
        - $type: pydantic
          class: tests.compat.programs.tools:Customer
          value: {name: Ann, since: {$type: date, value: "2020-01-01"}}
        - {$type: subclass, class: "tests.compat.programs.tools:Label", value: fragile}
        - {$type: subclass, class: "collections:OrderedDict", value: {a: 1}}
        - {$type: codec, class: "tests.compat.programs.tools:Money", value: 250}
        - {$type: exception, value: {type: ValueError, message: "returned, not raised"}}
    duration_ms: 0
    hash: "11bcda6e7c9d5380"
