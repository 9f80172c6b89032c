"""Every worker's stages in this process, so that a test can step a job and act between stages."""

from services.agent_worker import main as agent
from services.debug_worker import main as debug
from services.git_publisher import main as publisher
from services.git_publisher.publisher import Publisher
from services.git_publisher.remote import Remote
from services.git_publisher.repository import Repository
from services.pipeline_worker import main as pipeline
from services.router import main as router
from shared.jobs.model import Intent, State
from shared.jobs.runner import Runner
from shared.jobs.slots import Slots
from shared.llm.calls import Model
from shared.settings import Settings
from shared.site.mirror import Mirror

SITE_URL = "https://arcade.example/site"


class Workshop:
    def __init__(self, jobs, model, checker, remote, home):
        self.jobs = jobs
        self.mirror = Mirror(jobs.engine)
        self.publisher = Publisher(
            jobs.engine, Repository(home, Remote(str(remote.path))), SITE_URL, hosted=False
        )
        self._checker = checker
        self._remote, self._clones = remote, list(home.glob("clones/*"))
        self._synced = False
        self.slots = Slots(2)
        self._model = None
        self.settings = Settings(llm_base_url=model.url, llm_model="fake", sportello_home=home)
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.publisher.close()
        self._model.close()

    def configure(self, **settings):
        if self._model:
            self._model.close()
        self.settings = self.settings.model_copy(update=settings)
        self._model = Model(self.settings)
        self.use_model(self._model)

    def name_models(self, **stages):
        """As a host does under [stages] in models.toml."""
        lines = [f'{stage} = "{name}"' for stage, name in stages.items()]
        self.settings.sportello_home.mkdir(exist_ok=True)
        (self.settings.sportello_home / "models.toml").write_text("\n".join(["[stages]", *lines]))
        self.configure()

    def use_model(self, model):
        review, editing = self.settings.review_changes, self.settings.page_editing
        self.publisher.editing = editing
        self.runner = Runner(
            self.jobs,
            router.handlers(model, self.mirror, self.settings)
            | agent.handlers(model, self.mirror, self.settings)
            | pipeline.handlers(model, self.mirror, self.settings)
            | debug.handlers(
                model, self.mirror, self._checker, review=review, editing=editing, slots=self.slots
            )
            | publisher.handlers(self.publisher),
        )

    def ask(self, text, until=None, **options):
        return self.run(self.jobs.submit(text, **options), until)

    def say(self, text, until=None, conversation="thread", **options):
        return self.ask(text, until, conversation=conversation, **options)

    def events(self, job, kind):
        return [event for event in self.jobs.events(job.id) if event.kind == kind]

    def build(self, until=None):
        return self.ask("count the waves at Gordita Beach", until, intent=Intent.CREATE)

    def run(self, job, until=None):
        """Until the job stops, or is queued for the stage `until`."""
        if not self._synced:
            self._remote.set_up("starter files", self.publisher.sync, self._clones)
            self.publisher.sync()
            self._synced = True
        for _ in range(40):
            job = self.jobs.get(job.id)
            if job.state is not State.QUEUED or job.stage == until:
                return job
            self.runner.run(job.id)
        raise AssertionError(f"the job is going round in circles at {job.stage}")

    def stages(self, job):
        return [e.data["stage"] for e in self.jobs.events(job.id) if e.kind == "stage"]
