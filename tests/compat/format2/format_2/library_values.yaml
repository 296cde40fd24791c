agenttape: 2
recorded_at: "2026-12-25T14:46:09+00:00"
note: Recorded by AgentTape 0.1.0 from scripted replies. No real model was called.
events:
  - seq: 1
    kind: tool
    name: values
    request: {arguments: {}}
    response:
      result:
        - {$type: range, value: "1:9:2"}
        - {$type: slice, value: [1, 5, null]}
        - {$type: array, value: [i, [1, 2]]}
        - {$type: re.Pattern, value: [a+, 34]}
        - {$type: posix_path, value: a/b}
        - {$type: windows_path, value: "c:\\a"}
        - {$type: httpx.URL, value: "http://shop.test/a"}
        - {$type: ip_address, value: "192.0.2.1"}
        - {$type: ip_network, value: "192.0.2.0/24"}
        - {$type: zoneinfo, value: UTC}
        - {$type: timezone, value: {$type: timedelta, value: "3600s"}, label: CET}
        - {$type: dict_keys, value: [a]}
        - {$type: dict_items, value: {a: 1}}
        - {$type: mappingproxy, value: {a: 1}}
        - {$type: io.StringIO, value: text}
        - {$type: ChainMap, value: [{a: 1}]}
        - {$type: UserList, value: [1]}
        - {$type: argparse.Namespace, value: {a: 1}}
        - $type: subprocess.CompletedProcess
          value:
            args: [ls]
            returncode: 0
            stdout: |
              a
            stderr: null
        - {$type: sqlite3.Row, value: {id: 17}}
        - {$type: pydantic, class: "tests.compat.programs.format_2:Parcel", value: {weight: 2}}
        - {$type: numpy, class: "numpy:ndarray", value: AQACAA==, dtype: "<i2", shape: [2]}
        - {$type: numpy.array, value: [a, b], dtype: "<U1"}
        - {$type: numpy.str, value: ""}
        - $type: pandas.Timestamp
          value: "2026-01-02T03:04:05+00:00"
          unit: us
          zone: {$type: timezone, value: {$type: timedelta, value: "0s"}}
        - {$type: pandas.Timedelta, value: "0 days 00:00:05", unit: us}
        - {$type: pandas.NA, value: null}
        - {$type: pandas.NaT, value: null}
        - {$type: pandas.Series, value: [{price: [1.5, 2.5]}], dtype: float64, label: price}
        - $type: pandas.DataFrame
          value: [{id: 17, paid: true}, {id: 18, paid: false}]
          columns: {$type: pandas.Index, value: [id, paid], dtype: str}
          dtypes: [int64, bool]
    duration_ms: 3
    hash: "9d996b7d8c58bcf8"
