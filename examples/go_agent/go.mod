module goagent

go 1.19

require agenttape v0.0.0

replace agenttape => ../../packages/agenttape-go
