"""A quiz that is too long to finish by chance, and its scenario."""

from tests.support.pages import page

KIT = '\n<script src="../page-kit.js"></script>'
HOOK = "Kit.expose?.(() => ({ question, done }), (s) => { ({ question, done } = s); draw(); });\n"
QUIZ = page(
    '<h1>Quiz</h1>\n<p>Question <b id="number"></b></p>\n<button id="next">Next</button>' + KIT,
    "let question = 1, done = false;\n"
    'const draw = () => (number.textContent = done ? "The end" : question);\n'
    f"{HOOK}"
    "next.onclick = () => {\n"
    "  if (question >= 900) done = true;\n"
    "  else question += 1;\n"
    "  draw();\n"
    "};\n"
    "draw();",
)
ENDLESS_QUIZ = QUIZ.replace(">= 900", ">= 9000")
IT_ENDS = "set question to 900; tap Next; done is true"
