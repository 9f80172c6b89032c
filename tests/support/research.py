"""A workshop with models that can search, and a report that is hard on a page."""

from tests.fakes.model import Say

SOURCES = [
    ("https://www.tides.example/pools?a=1&b=2", "Tide Pools of the <b>Pacific</b> Coast"),
    ("https://kelp.example/" + "very-long-path-" * 12, "Anemones and Their Neighbours"),
    "https://untitled.example/wiki/Limpet_(snail)",
]
PATH = "src/search/life-in-tide-pools.html"
REPORT = f"""<think>Let me plan.</think>
# Life in Tide Pools

Tide pools hold more species than the sand around them [1][2]. Some say otherwise[9].

## Measurements

A failed sensor logs NaN, undefined or [object Object] [3]. See [the survey]({SOURCES[0][0]}),
[a made-up paper](https://invented.example/paper), https://invented.example/bare and
[our notes](../notes.html), [this](#nowhere) or [that](javascript:alert(1)).

| Zone | Depth | Salinity | Typical animals | Up | Down | Source |
|---|---|---|---|---|---|---|
| Spray | 0 m | NaN | Periwinkles<br>Limpets | left | right | [3] |
| Low | 2 m | 34 ‰ | Anemones | ← | → | [1, 2] |

## Raw material

<script>document.title = "taken"</script>
<img src="gone.png" onerror="alert(1)"> <button>Start</button> <!-- never closed

![A crab](crab.png) ![](https://invented.example/crab.png) {"Supercalifragilistic" * 8}

```python
depths[1] = fetch("https://code.example/depths", retries=3, timeout=30, verify=True, cache=None)
```

\\`\\`\\`

## Conclusion

> Go at low tide [1-3].

1. Look
   - closely, at `rows[2]`

## References

1. Smith, J. (2019). Pools. https://invented.example/smith
2. Jones, K. (2021). More pools.
"""


def give_web_models(workshop, folder):
    presets = folder / "presets.toml"
    presets.write_text('[stages]\nsearch = "sonar"\nresearch = "sonar-deep"\n')
    workshop.configure(llm_presets=presets)


def a_report(text=REPORT, **options):
    return Say(text, **{"sources": SOURCES} | options)
