agenttape: 1
recorded_at: "2026-12-25T06:46:40+00:00"
note: Recorded from a scripted server, not from a real model.
events:
  - seq: 1
    kind: embedding
    name: text-embedding-3-small
    request:
      texts:
        - |-
          file_path: refunds.txt

          Refunds are paid within 14 days of the return. The money goes back to the card that paid for the order.
        - |-
          file_path: shipping.txt

          Shipping is free for orders over 50 dollars. Parcels leave the warehouse on every working day.
        - |-
          file_path: warranty.txt

          Lamps have a warranty of two years. Bulbs and batteries are not covered by it.
    response:
      vectors:
        - $type: float32
          value: E0+GvK3XwrxhHyi+pmJpPlYbgb3L+HQ99hgXPl1OWb53VDq9lYopPi2H4r17JQk9MUN0Pi20Jr5L6pW9qpJ3PgLWhb1t3JY9FNsJviOo/L6D5OQ8B5IXPpiN8z2PoVM+cySsPFbuPD7BW5A+d1Q6vRB+t7wNoK4+73Z5vtlB570=
        - $type: float32
          value: "4gX+PSMkOL6sqYY89RCbvfVq373JMa4+PHGhPvUQm7380g6+MtVBPW8/JD6RVQ8+dwGYPgjQwL2s1ii+LvRHvUUNgb4umoM+mZ7pPayphr7HhOS7vOF2Pebmd75TPuO+F65svCoTTj2G30M7TfyWPEkbnT0qE049x1dCPqXnEj0="
        - $type: float32
          value: wlv8PMopQbwlIqy9qjB7PtBqMD4dBzC9GaBNPOv8E72qMHu+xVXYvqI78r1xC2O+sHHqvSG7yT19jUG+sLesvupJyz328m0+tYuVOgMoFb4glAU+WuBhvUK1YD7xsf69C7CXvvUY4b1R61i+vaaRvTKlWz0JaQQ9xMENvZCXoj4=
    duration_ms: 78
    hash: "5dbb95eb1079cecc"
  - seq: 2
    kind: embedding
    name: text-embedding-3-small
    request: {texts: ["Within how many days are refunds paid?"]}
    response:
      vectors:
        - $type: float32
          value: NMekvYyYl704ARG8pe1uPppaiL4ucEK9VZmePl8ho72pJ9s91IHZPH7NXL0MlX4+iF6rvCTxB744ARE90EdtPJDSAzyIXqu+OAGRvCTxB75hPpk9hCS/PL5UWj6ZUb4+jrWNPrj9dz52axg+r349PjgBEbz5jb8+gOrSPK1hx70=
    duration_ms: 7
    hash: "2c9eb6f83132b200"
  - seq: 3
    kind: llm
    name: gpt-4o-mini
    request:
      params: {temperature: 0.0}
      messages:
        - role: system
          content: |-
            You are an expert Q&A system that is trusted around the world.
            Always answer the query using the provided context information, and not prior knowledge.
            Some rules to follow:
            1. Never directly reference the given context in your answer.
            2. Avoid statements like 'Based on the context, ...' or 'The context information ...' or anything along those lines.
        - role: user
          content: |-
            Context information is below.
            ---------------------
            file_path: refunds.txt

            Refunds are paid within 14 days of the return. The money goes back to the card that paid for the order.
            ---------------------
            Given the context information and not prior knowledge, answer the query.
            Query: Within how many days are refunds paid?
            Answer: 
    response:
      content: Refunds are paid within 14 days of the return.
      usage: {input_tokens: 20, output_tokens: 9}
      native:
        openai-chat:
          id: chatcmpl-7f3c4d9c0c53458395302795
          choices: {"0": {logprobs: null, message: {refusal: null}}}
          created: 1798181200
          $bare: true
          $headers: {x-request-id: req_220fa8f37ee648bab87ee65b}
    duration_ms: 78
    hash: "3ff3c0a9f84bd9a3"
