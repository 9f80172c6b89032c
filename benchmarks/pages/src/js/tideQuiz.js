let questions = [];
let current = 0;
let correct = 0;

function showScreen(id) {
    document.querySelectorAll('.screen').forEach(s => s.classList.toggle('active', s.id === id));
}

function ask() {
    if (current >= questions.length) {
        document.getElementById('final').textContent = 'You scored ' + correct + ' out of ' + questions.length;
        showScreen('ending');
        return;
    }
    const item = questions[current];
    document.getElementById('bar').value = current;
    document.getElementById('prompt').textContent = item.text;
    const holder = document.getElementById('options');
    holder.innerHTML = '';
    item.options.forEach((option, index) => {
        const button = document.createElement('button');
        button.textContent = option;
        button.addEventListener('click', () => {
            if (index === item.answer) correct++;
            current++;
            ask();
        });
        holder.appendChild(button);
    });
    showScreen('asking');
}

function startQuiz() {
    current = 0;
    correct = 0;
    ask();
}

document.getElementById('begin').addEventListener('click', startQuiz);
document.getElementById('again').addEventListener('click', startQuiz);
fetch('data/tide.json')
    .then(res => res.json())
    .then(data => {
        questions = data;
        document.getElementById('begin').disabled = false;
    })
    .catch(() => {
        document.querySelector('#intro p').textContent = 'The questions could not be loaded.';
    });
