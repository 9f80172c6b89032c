"""The rules of the stock games that random play does not reach, by the page's slug."""

SCENARIOS = {
    "four-in-a-row": [
        "set columns to [[0],[1,0],[1,1,0],[1,0,1],[0],[],[]]; set turn to 0; "
        "tap Column 4; over is true; line.length is 4",
        "set columns to [[0],[],[0],[0,1,0],[0,0,1],[0,1],[1]]; set turn to 1; "
        "player 2 does drop 3; over is true; line.length is 4",
        # A full column takes no disc, and costs no turn.
        "set columns to [[0,1,0,1,0,1],[],[],[],[],[],[]]; set turn to 0; "
        "player 1 does drop 0; player 1 does drop 1; columns[0].length is 6; columns[1] is [0]",
    ],
    "snake": [
        'set apple to {"x":8,"y":4}; set apples to 3; press right; score is above 0; speed shows 2',
    ],
    "tower-defence": [
        "set wave to 10; set enemies to []; the page shows You win",
        "set cash to 40; tap canvas at 20, 220; tap Build; towers.length is 3",
    ],
    "memory-match": [
        'set pairs to 9; set cards[0].name to "hat"; set cards[1].name to "hat"; '
        "tap cell 1 of table; tap cell 2 of table; the page shows Case closed",
    ],
}
