(function () {
    'use strict';
    const el = id => document.getElementById(id);
    const pen = el('cellar').getContext('2d');
    let wall = [], ball = null, floor = 1;

    function buildWall() {
        wall = [];
        for (let n = 0; n < 12; n++) {
            wall.push({ x: (n % 6) * 50, y: 30 + Math.floor(n / 6) * 22 });
        }
    }
    function stop(text) {
        ball = null;
        el('curtainText').textContent = text;
        el('curtain').hidden = false;
    }
    function move(px) {
        ball.x += ball.dx;
        ball.y += ball.dy;
        if (ball.x < 5 || ball.x > 295) ball.dx *= -1;
        if (ball.y < 5) ball.dy = Math.abs(ball.dy);
        if (ball.y > 315 && Math.abs(ball.x - px) < 40) ball.dy = -Math.abs(ball.dy);
        const hit = wall.findIndex(b => ball.x >= b.x && ball.x < b.x + 50 && Math.abs(ball.y - b.y - 10) < 14);
        if (hit >= 0) { wall.splice(hit, 1); ball.dy *= -1; }
        if (!wall.length) { floor++; buildWall(); stop('Down a floor!'); }
        else if (ball.y > 335) stop('The ball rolled away.');
    }
    let due = 0;
    function tick(now = 0) {
        const px = Number(el('paddle').value);
        for (due = Math.max(due, now - 50); due <= now; due += 1000 / 60) if (ball) move(px);
        pen.clearRect(0, 0, 300, 340);
        pen.fillStyle = '#b5533c';
        wall.forEach(b => pen.fillRect(b.x + 1, b.y, 48, 20));
        pen.fillStyle = '#eee';
        pen.fillRect(px - 35, 322, 70, 8);
        if (ball) pen.fillRect(ball.x - 4, ball.y - 4, 8, 8);
        el('floor').value = floor;
        el('left').value = wall.length;
        requestAnimationFrame(tick);
    }
    el('serve').addEventListener('click', function () {
        ball = { x: 150, y: 300, dx: 1.3 + Math.random(), dy: -2.5 - floor / 2 };
        el('curtain').hidden = true;
    });
    buildWall();
    tick();
})();
