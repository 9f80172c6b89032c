"""Small pages that use each library as its note says."""

import re

from shared.prompts import module


def tag_of(library):
    """From the note itself, so that a wrong path there fails a test."""
    return re.search(r"<script src=.*?</script>", module(f"library_{library}"))[0]


def game(script, *libraries, kind="", dpad=True):
    arrows = "".join(f'<button aria-label="{d}"></button>' for d in ("up", "left", "right", "down"))
    controls = f'<div class="kit-controls"><div class="kit-dpad">{arrows}</div></div>'
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Catch</title>
<link rel="stylesheet" href="../page-theme.css">
<link rel="stylesheet" href="../page-kit.css">
</head>
<body>
<main class="kit-game">
  <header class="kit-bar"><a class="home-link" href="../index.html">Home</a><h1>Catch</h1></header>
  <div class="kit-hud"><span>Score <b id="score">0</b></span></div>
  <div class="kit-stage" style="--ratio: 0.8"><div class="kit-board">
    <canvas></canvas>
    <div class="kit-overlay">
      <h2>Catch</h2><p>Get the fish.</p><button class="kit-btn kit-primary">Start</button>
    </div>
  </div></div>
  {controls if dpad else ""}
</main>
<script src="../page-kit.js"></script>
<script src="../page-sound.js"></script>
{"".join(map(tag_of, libraries))}
<script{kind}>
{script}
</script>
</body>
</html>
"""


THREE_IMPORT = re.search(r"import \* as THREE.*?;", module("library_three"))[0]
THREE = game(
    THREE_IMPORT
    + """
const canvas = document.querySelector("canvas");
const renderer = new THREE.WebGLRenderer({canvas, antialias: true});
renderer.setPixelRatio(Math.min(devicePixelRatio, 1.5));
renderer.setSize(400, 500, false);
const scene = new THREE.Scene(), camera = new THREE.PerspectiveCamera(60, 0.8);
scene.background = new THREE.Color("#0000ff");
scene.add(new THREE.HemisphereLight("white", "grey", 2), new THREE.DirectionalLight("white", 2));
camera.position.z = 5;
const green = new THREE.MeshLambertMaterial({color: "#00ff00"});
const cube = new THREE.Mesh(new THREE.BoxGeometry(1.5, 1.5, 1.5), green);
scene.add(cube);
Sprite.ready.then(() => {
  const map = new THREE.CanvasTexture(Sprite.image("🐟"));
  const fish = new THREE.Sprite(new THREE.SpriteMaterial({map}));
  fish.position.y = 2;
  scene.add(fish);
  renderer.render(scene, camera);
  document.querySelector("h1").textContent = "Fish ahead";
});
let score = 0;
Kit.onDirection((dir, dx, dy) => {
  cube.position.set(dx, -dy, 0);
  Kit.text("score", ++score);
});
Kit.onStart(() => Kit.text("score", score = 0));
Kit.loop((dt) => cube.rotateX(dt).rotateY(dt), () => renderer.render(scene, camera));
""",
    "sprites",
    kind=' type="module"',
)

MATTER = game(
    re.search(r"const sfx = .*\};", module("library_zzfx"))[0]
    + """
const {Engine, Bodies, Composite} = Matter, engine = Engine.create(), ctx = Kit.canvas(360, 450);
let cats = [];
const drop = (x) => {
  cats.push(Bodies.circle(x, 40, 30, {restitution: 0.5}));
  Composite.add(engine.world, cats.at(-1));
  Kit.text("score", cats.length);
};
Kit.onStart(() => {
  Composite.clear(engine.world, false);
  Composite.add(engine.world, Bodies.rectangle(180, 450, 900, 120, {isStatic: true}));
  cats = [];
  drop(180);
});
Kit.onTap((x) => (drop(x), sfx([1, .05, 900, 0, .04, .2, 1, 1.5, 0, 0, 450, .06])));
Kit.loop(() => Engine.update(engine, 1000 / 60), () => {
  ctx.fillStyle = "#0000ff";
  ctx.fillRect(0, 0, 360, 450);
  ctx.fillStyle = "#00ff00";
  ctx.fillRect(0, 390, 360, 60);
  for (const {position: {x, y}, angle} of cats) Sprite.draw(ctx, "🐱", x, y, 64, angle);
});
""",
    *("matter", "sprites", "zzfx"),
    dpad=False,
)

_PHASER_WIRING = re.search(r"```js\n(.*?)```", module("library_phaser"), re.DOTALL)[1]
PHASER = game(
    'const W = 720, H = 900, backgroundColor = "#0000ff";\nlet cat, score;\n'
    + re.sub(r"new Phaser\.Game.*", r"Sprite.ready.then(() => { \g<0> });", _PHASER_WIRING).replace(
        "/* build the level, and reset the score */", "build();"
    )
    + """
function build() {
  if (!scene.textures.exists("cat")) scene.textures.addCanvas("cat", Sprite.image("🐱"));
  const ground = scene.physics.add.existing(scene.add.rectangle(360, 840, 720, 120, 0xff00), true);
  cat = scene.physics.add.image(360, 100, "cat").setGravityY(900).setCollideWorldBounds(true);
  scene.physics.add.collider(cat, ground);
  Kit.text("score", score = 0);
}
function update() {
  cat.setVelocityX(400 * (Kit.held.right - Kit.held.left));
}
Kit.onDirection((dir, dx, dy) => {
  cat?.setVelocityY(600 * dy);
  if (cat) Kit.text("score", ++score);
});
""",
    *("phaser", "sprites"),
)

CHART_SCRIPT = """const chart = new Chart(document.getElementById("chart"), {
  type: "bar",
  data: {labels: ["Mon", "Tue"], datasets: [{label: "Waves", data: [3, 5]}]},
  options: {maintainAspectRatio: false},
});"""
CHART = (
    '<div style="position: relative; height: 280px"><canvas id="chart"></canvas></div>\n'
    f"{tag_of('chart')}\n<script>{CHART_SCRIPT}</script>"
)
