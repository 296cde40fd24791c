agenttape: 1
recorded_at: "2026-12-25T07:50:52+00:00"
note: Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct and sentence-transformers/all-MiniLM-L6-v2, run locally.
events:
  - seq: 1
    kind: embedding
    name: sentence-transformers/all-MiniLM-L6-v2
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
          value: y4xDveUwQT1xMSw93UxlPWz2UDvRAYS8s5UBPGYWrTzWDEI9tMDZPHUcwj0ZK4w9b/B5uyb3j70SKwa+tYSgvafJRL2EAm08wSAsPE4krLvMxQM9wsNyPYspYjwAG7S84OjOPa4rZDxruYq9/DXaOxodJb2GzBq9PfIsPT4iGzzHA0S9BuwmvVrFoLv6qks9gNCDPYwHrb02TKa8iA72PIhPcr0+q6k9/Ql1PSfl8jtkPSE9Oms4vTICQD0rhD49z7hOu9/i0jwe08W8PDCPvHigX724Tqc9sYMpvZ/TsD12QHM8jyNXPPllnr28I/m8C6KxPKJq3r0mPmi9kSs1vaqJzbzWUy+7rNaFvXe5HL1jJ/o8Bj3IvdBTwj1p/G48mUvHvG9RjbyjD408BHTzPXUQ5zwiRM09rzauvRTGm71T0ja8e4FPva4jnT0R2dW8IwSLPWLRlr25QAA8OTKlPdSaiD1Db4o84KWOPfACgLzEYsI8J08EvVlPkL3/i8K85akTPZ+2ozySiTc9abiWu5eJBz1u8Go9XCA8vRUEDr25jvM9riSZPGCE6jzoKwM9v44bvREmwb2/4yW9vN7FvT4bWD2sPTO6f4h+vBSjez0k9iO+mVuEPEhUyDuL/fK8XiM9PSbmyz2iWVK8YFNkvZEmP73CELa8cD9oPSraAIjDPLK9QHOYPQ91lLytxZe983kvPdJxh71DLbE9ukEDvKgAB7ydyvc8VCCNvHs0gzp3Vcq7nKnaPHhO0r2zzKC8HVP0vAjwhzwV5sW8ksIPO5By6TxqhLC8UPtfu2nlKL2YfSw8fXVbvTnMFb0iSFo8g5RZPY5GEr2Jz3Y96DWePLPgqD13Pam8Jt7bvPl9iT2YlTM9UFYmvVkA47wGnFA9PUMYPaUi8TsBBnW8oetIvSN8U72bQnK9JefTPCh0Jz2oJoc8AB0FPXlNAj1T1gk9hKyOPbbRFT3SnGu6S0sTvfe4qLzWNF48tBu6vCxPNL0Ndgw+KTmbvYFP5zwhcYm8LBnmvYPfPb03HI8943vlvKk3xDt3GMY9InwzPIfW/D170bE8PCADvQrxZj1VgYe81YxEvXbLxL02ew29fpSPuwc8mb2bNbe96bZCvYpxizyA42U8IcFPPXKBtDxIhpm9yEtXPa4fwr2Fgvc8dnKIvFAwMz1WXhw80uAaPsJ8vwdBGWk9Qb8CvR0EPjytI/68x0hNvUqCgTwPMci8TEcfPhJGRTvvOz09NtOcvS+kaTzCZ3U9TZXGvGBtmD2iYl+93RdgPRuesb0CdB49td9Lve8Xnrz61Yc7F6SIPTNTLT1g93W9uJQzPYFrYTxSI0S9dLifuw/hrDxEVnY9qzAUvcymu72iKLU8ZqufPck7Ebypi8q9mqznPKmUbj3fYyo9eohiPRlrjj0Jf3m7CN+MOsdwpDsU4le824Svuilajb3l7DY91tFyvcMnnjzzpEu9zTgLPQviybsYFEo8JYzPPY9oCT178RO9xZYEvShxtTxjjsq83oRqvYijljyZaw28L0MVvbt8VD3E6J88rC2Avcqq2T34KFq8xMGAu8U+fD0WR1O9ft2yPJE+8jwk1MM90v19PGj8gjuX91y9kKmUvKBtyD1Si6K7G9dHPM/+RTybfGE9rmB2vbZair27/uu8FzUMPVvuCT131QE9dSkEvLlZ5D1B9Qc980w1vfb4w7Kh3x+9K9cDPP6isTxwmLs9n1VdPE8agzyhzDQ9wbVjPcrSjb10cQi9vaQ2PSEiV71odPK8K4NfvFlEgbwW3wu9thiZO6Wrm73zXRk8y0GfvIsVubt2gFC8nonPPLOj6rt8ynG9GmV8u8iQpj1GM889r41PvDwVLL08ho48EmOtOxoYrbzI7nY9PFOBvWjqJ70ya9o8gE+EPEw9RLwoIY09SQZHO/AHKTxcjnI8RalXvfYXhrt+wsO9rMyFvZ1Ja73xgxu7RXKtvXHmtryJGau8wrA4vOfsNbufi+I87+GUvbfNID39GQM9w/U6vfY8LLwgi5q8GEFwvR+qFDxRins8
        - $type: float32
          value: HgjHOxkHCz39iUs8LHKrPWQkNz2Epei8QsxvvYHUDD2mCVW7uhfYPXrrgD33FLM8dI5+vWAHSbw57g69HiiPvF6OITxaVCa758AivXe0m7u/cpE7ObX5PQ20VzsSYDA9pe4lPeFrjLr3cne9deJYvbVjtb3vwoO8s5CtvcsCWD2dm+28ehbBPUrcrD2SFKo8qQGgPbeFd730nC890KqKvMaZxDzL7qg8k86avIGQcT3VqpO9hn1zvdxCDT1FeDk8jDW7PZahRD1GoFg8sYARPS+Vbrymvcg8bER1vOC6uTxr0Rk9Y77xPCzXgL3/RYk7iGYlvXZN1Ls9NRW96aiSvcKJ4js0NHC8JcSNvYrxaD1c7Oi8tt97vdvh17xu8XQ9dJacvHHCgT19xZo9vKnbvG/6tD0eKl+7S/P4vPckV7zzp/u7GLqAvTTSnTzbVy89Enx6vZxpTb2oAYI8HTDMPRDHNz1rLS69hJsFPaWrWL2LH8O8ugKzvHNGx73kp5G8F1auvNLMgT3/IXK8Rl/1vFmOlj1zTtU8569bPaUXML2eg0y94wShvB5wqzx4dS68vArEvJgmLL1hS4m74vtJvXzMmbz30jq8ecdsvXI5gj1Ncw++XzTauxGzrzxw8S29Tp4yPVyZir1eFrM9UMyGO5QWub2cVaW9oRm0PfePmgg1UTq9YvVEPBQNJLgfAIS9iT3TPbOwq71YOz+6E8K7O61K+Lw43fc8bvvpvRSQuTzU2qY87tbJPAm5qb37fre9rUumO47OCz2ZoTQ9vjaGPPcAkbxm6WW97aHkvQJO0jyoc0E8bT2YvRydGLyZWae6TKOWPV87dzvz6wO9jkItPTxi3D1u8bY8W7fFOZ2oIz0g9Ym9khyou6TflL2Ppii9B7gDPCXiBb0qe4c8jkPJPLQfG72yddY8e/vlvAvlbb2wEkA9irz/vBqFH7pk21Y8MAkgPSvFuT07YWk8cCfFvZ4OKD1cYI+960nQPBNQBL2agv88ZNFmvRBaATyYE548t2PYPAyD7L1z8U29+SxrPI3Lnzwy7Zc9zS94PTez3D2SPI09IvQ6vXYoqj32OAc987QIPQRQAr0DGoo8bH5BvTrtUb3qH5+9tv5aPFJHWLx6rKQ97ceaPE1s/LxXTD49j3KLvBfON7zmHjO9dN+Zu5e7kr29r1I49Z7OPUx4GIkvd4G8kpQkPG/CDL15Zs88a1eaPFJVqT3RYSo95BorPaF/gD00urE8ZukcvsflgD0uFUu8g4RjvNOYtz3Lt9y9MGy5vLhT9rxHVaM7VNRzPQJSo73DHao8L1G0PITN2bpVIGC8xLMWPK/8/ryZhlU9npqrvSrDhT0ulry8KjrkPDsipr0QtU48HnCBvXEa6DxkwYe8or0DPsxH4D2mpEs948F1vVCUSD1aaLU7hW6NPIjodrxv9hO9CwodPBxIJb1/jWU9mfbAPPRtVr1hnBM9fPhoPSj/Qr1Hqu+8tCXyPSqVbr1c1oc86FlYvYII2zwAdjO8teQDPS1g2DylMBO9HJ0qvfqRrjx+zls9bv4QPCwYSz32ZRs9L2KTu0vG3LnYpJ29fkd0PSPUjrvc1wY8qSY+PBbbSz244GG9/BcyPSmYAz40u6o8tU0VvVvL9TrlMQI87qjSvSNfWLz22f+7dv89Owb6kj2utdU8RWnGPC3Aozu0NCO9mPm1vS5c3rJSuBa9CT91vX8h6TyfGyM9btRYOjooNT25XfM9ErHiPeSzA72QGkE9p0GLPECx+72qjRS+eFsjPdInlb0Vipm8fnfoPAozNrzGil+98AyOvbxR87sbTjw8TkNgPXP/Qrw7heG8669iPE9/gzzs9dU8MvPdPDEfhr005CY9KkPcPOpCTL2k7108a10FvQltRLwN9iu9VwlGOpFfb71t9nQ9kaYOuiacRD051Jy6VrQHvYVclz29v3S9VIfovdeamL381EM9Xgj4u0rf8jxso+Q8AdjwO7YmqT05RPI8sDTuPIPSPDxYPRu8IT9/PVnIXz24Mpa8iIC4vPLBGz0VXeU7
        - $type: float32
          value: "94pQvaYKyzzafaE9WiB/OWS+AD2xFiC7g6aOvMok9zz5UDC8JtKkPX9i7z2Bfgo96LNmPBoehTswu4Y8eAjJvAnZ872U++O9kjc+vQTvxjxstKQ97VnEPKpMoDzCoWS8JnGIPNu1ZT2dM5S9JgYPO870I760eWQ9VXdhuwYcyD0g4Y29OjclPTwxuj1XHCw8JIfBvf0bd70hmay77jEUvQAJIr3JIzU8xl1BPFPQszsBAKq8uLKnvHeeaD3DorG91ylzPKiHlTzjEFe9hL/tPB2DlD1zyWo9Brw8Pd733buJAZO9JfS+PQHLE734a08893JCPdbAQTtWsPi8OSK+vE+pNL0ydVs8MROIvbv8pjzgbNw8H+okvX1xDj38HQK9wHW+vYliLz3wWzG98QkhPWo2a7wGT3+8cjGEPHf5Kr7F7Wi9pbmIvRVhtT0DOvo9aG0FPZsO8byaw5U975+JPSgq7Tu0pYs7D1pkPFjrfr010Do9rluOPWFRmL0fbEu9cW5EPCPUQD1k0xk8ttSMPYmyaz2Kt3S96n4HPAiMFzzeu/y7NIugPLBXLT2RoFE97xwTvSXeKL2Igsc9JNBxvb4JATwRgLI9bDSQPNd34bwb4CK97oDWPLzDwj3IQgg9f5CcPZlH1TzQa/s7AGvwO4w4Ir2aNsy9DjE8PSxvP4lV38S8Rbu5OyfQMrpgQYG9uSMLvbwiJj0ulLA8oeU/PfdtlzznQp67myFrPLriBz3UUvI8qhuCvYoDUDzVPo48Bt/aPCxvkbqxg6A91+6SPEAp4bmoI5m9WQCAPOLOKzwWqYe8KfQ/vSyPEzzVsQG9x8i/PAdwkDwmH3k9zB2+Pct18j23GeS7YGuEPJ+2Nj1LdgY9rAE8vbi0sL0ZBBG9iHFNvY/H4TxVgec8gWaFPDkzkD0r4+e8eq4HvjK2GDx/rGA8XK0ePQkJi70eaIM63ZDavHMeNT1PLB0956hPPZ+t+LxLkyM95KF1PYNuP71kb4497a0bvQ6fQr3wy9G9F7+zPO8XPr1Km6E8IVAmPVV2zL2Ccrk7E5OKuyHsSL3QO7q8oQyOOzPv1DyFpgS9TL8zPX/b9bzzgzS7ttIXPPZ87L2IHLm9PikLvIvPF70xBQa9HFiBvTx0dzwVaEs9yB+5vcrfnz3WdXA9LLQou/ZkSL1kBRY9l2C+PLGDTgYtxE48YBhhPYnjGj0CuOO84IzmPFs8iDwoKde9w2YivVvTQDzHueG8Z6EKvSUM/jypVgy9XRCVvXWddD0GxTa9DpjlPLpGW72MWCo7hFAEPShEbryEHVM9KFfSvIIrKD218Y+9P4rlPK3U4ry9R4m8cy79vM3ClTy4X5m8kRR0vFIQ3b2jBAA6UiuhvCIAzbzzXOm63MPCvcftib20Bzc9tGN2PZnF+jyBpaY88Cbtu5df2r3zRny9KCXpvB3lxDs1uTQ9fsYpvUIUkT035lm9rk8vPbyHpb0j4/q8qlk+vLHZtDx+Mko9Vha9vYHfPb31mfE85vOAvKR7DT3/Mw69CX2dvZOR3TyuJ4M8sLqwPElR5z31Uqi9otO7Pe0GhzxOZHG9Kqywu4zgWrw6PuA7RNOEvcO3pDxLHhs809ijve/DBz7EZ4A9aEfovPTLxDy4ctE8hDWTvYfBQLyXuuy8jBX3vAI95DxuiTw9GH4bPexsiLzG0mM8VswNvbdb0bJFaaY8fkl4PVm+rbwpemi8i2bxPRwMV72SXRQ9pcesPREtCTzDnd07Mhu/PR1qFL0P2iU97zfXvFiFqLxvszM8YX4+vOwpaT36yRG93T+fPaI0zb0XSQa9xOUovdiWw7ymoVm9gdpoPTFpUbxb1Vo8TpplPNyrCD2H2vU8ufulPAistD1mlUG9sORevHYuJb1ueQc8mC+evZxhFb3q5ha93rwjveI+jz2f3YI9v0u9PfNsuzxkwNi9ypmBPUpY9DtIJ3y9YUDZvOwc2jy6IYQ80v3IPJfS+zziHMy9W1LdvHEmnD2aSEg9b4KlvXBcjLz7NK87/lh1vQfyvDwTR+U8"
    duration_ms: 122
    hash: "1f3eafff9e888af1"
  - seq: 2
    kind: embedding
    name: sentence-transformers/all-MiniLM-L6-v2
    request: {texts: ["Within how many days are refunds paid?"]}
    response:
      vectors:
        - $type: float32
          value: U7BpvfYSxDwPZAg9NZiWPM1KmjybjbC8U4fCPH+VHL0Xba666s/oPCLlXT0P2YG9Bv/WvJ1rlr0RUvi9jvR0vdbIvrxUGJK8ukhnO+8ECr3K+jY9LoOXvIGHwbx+xkS9faXIPdh0ADtIv7S6Fo/hPNzFujwIlJe8QC4tPVkzpL2SJIO9cUx+veo6eb28lwg9CSV0PGGLUb3fwCi9bh5+OxLo7r02ETA9HT7iPGIwLj1oWQg9j+nlvP2B5jwubSQ9P2jmPKhhWT3XYMi7J+gaPMKgkrzSbeo9hG8zvXlqqD3nXZw8njRBO6S6Trvv34K9wX7+Okmvwb32lWS9sVGivOyNy7zVTJ28zw1ivfKYtL1LVBY9wweLvY0lUrzqkiC8D4UWPc5ucb1lMWY8E2i3PaPo7jzOLIg9ckSZve6vlzzwz7e7hBQNPSwNfj3bNqK8JjjDPTaRMb1o7TK9enwnPqoZTj1f2TQ9ywcbPWhMejxxiw27d3xOvZ9B9r2ud9+8RJJxPB0Gmz0aXIs9eHmDPFCTiT20Uac9J+SPvX4OJb0ZMqc9q4cxvcLUprxqV4I9cDyLvb6Jjb23Z3a9QiaLvbpJoz3xrxc8eaqbOyJkpzwn9Rm9fL/6vJocbD2ur4q9vNV2Pa13Lj4Bprc8n+zyvdvfwry+XzY954bRvGDqU4l/Vji949p/PZpiIL1JBYO9rTeDPGc6rr3jgds96XwKvNL8yTwEmQM9jNQ3vTSelTvDe4285SEIvHf3r73JUXE8bvozvKjyazwfI0O9/Utgvfwqkrx/04y921IlPTCxFb3x0gE9mB2KvRkYFr0pqhA9xgY2POiZvbwoR+49f3pQPfEZUj2j8pC8roBaugebzDz8m209fJeqvMEV1js2v7K7IfnHPMs7SzzowdE7t5govUviIL3YMPy80HvPPG1LBr11ciK8hJLEup7fjjyRjSA99ysVPUrgarx3RMU8oYI3PRrgKDzN7Wc8B9eYvBFjYbwZVo09mtYovWnv+TxxKsa88IoSviKfhzxtVEk9HcF8vH1BfrtQkoE9vPV1PcBC8D2M6TY9EE3dvIEvRzxioxA8nvGpu9NZtL1tSXK96lz1PImYWbyruuy8StgJvZeriz10VkC6MwF+PCPM5Dqj/YI7y/ELPWGG6r2AB5y92Z6nvR+ZJj3k81e9650qPZmFowhonow9lUBRvHeQcb1l3EE7AVcivez+kLwMoL+7891nPmS1GzxfZR897vxUvcgCpzuGUHg9g4ZHPIBeHj0+Z9a8m6PCPWuiyb0rWYM9PUyYvewshz00joE8Dq2iPWInwjxM2vu8eR/xPFofHj35JD69sLx7vPnqjzwTOgs9DeqMve8Ukr17RDk9NjD2PTtSsb3W1dO91gjaPJHWiD3dQ4E93YwfPQeShDzqgpG82gKVPO9EFT1qJBy82UYdvSz21L3S5H882K9JvZ3MYL2kjw+8NNjVPERl1DymTpg7cd5wPSqSdT2+K4S9NB9nu3cPPz2GEpe8GBeFvbFr6rzvGLE8m4PhvHghhTzORIg9uiMsvXnF3z3RzAK8KBrePKX/1zzDu5u8+60GvamLz7wB/449mbdIupf64Dz+DQ+9KeKcPLD21Ls7/2a9072EPd+FOT0owjQ9v5HUvTVhKr08W9u8zJBjPVN2ezyqRlY9N66UvNI8qj2MHy89RHoKvNsWjLKY/Rg98FyKPWnAKD07u4Y9W/8bPLCbiTqmbIY8vJyxOVKNhr10OJa9NPWfPUHdU7vNBcY8+ZUUPcBHTbwqF2y7f3dUvAS7A72BmfI84NRDvEDTQbn3rps8LFEOvYcTTb0mEIG95SDDuwgSkD10Hg8+fyF4vN9dkruy8i693pCBPdYEubx+pFK7RwtHvQcAjL0yg2s9bXUIvTw6Mb15RME7UMD1OjPcfrzRFAo9MZ9mvZ9RDT2RTRu9ziWivZFRBjx+QtM8U21zvS98hTuKi5y81C2NPMmp97zFDTQ9U0+UvdbIMD3uPZw7SsbRvAiLwrxmbI284GdQvb1dubzSLhK8
    duration_ms: 30
    hash: fa5d4d7a23642b87
  - seq: 3
    kind: llm
    name: HuggingFaceTB/SmolLM2-1.7B-Instruct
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
      usage: {input_tokens: 168, output_tokens: 15}
      native:
        openai-chat:
          id: chatcmpl-e66b4bd9497f43b6a9b14490
          choices: {"0": {logprobs: null}}
          created: 1798185052
          $bare: true
    duration_ms: 7206
    hash: "39be0a225194237e"
