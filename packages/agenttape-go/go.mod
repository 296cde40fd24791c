module agenttape

go 1.19
