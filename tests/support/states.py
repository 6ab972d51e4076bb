"""Steps in the life of a workload's states."""


def proven(shop, *actions, config=None, mounted=False, policy=None, **container):
    shop.level(0)
    shop.deploy(config=config, mounted=mounted, **container)
    shop.allow(*actions, **policy or {})
    shop.state_is("Good")


def breaks(shop, change):
    """Make a change after which the errors begin. Gives its Checkpoint."""
    before = shop.checkpoints()[-1].name
    change()
    shop.until(lambda: shop.checkpoints()[-1].name != before, "a new Checkpoint")
    shop.level(1)
    return shop.state_is("Bad")


def edit(shop, **data):
    shop.api.patch("ConfigMap", "web", {"data": data})


def restored(shop, name="trouble"):
    incident = shop.open(name)
    plan = incident.proposal()
    assert plan.spec.action == "restore", plan.spec.why
    incident.fixed()
    assert incident.status.reason == "Fixed"
    return plan.spec, incident.status


# Long enough that a change cannot pass before the test has broken it.
PATIENT = {"verification": {"watch": "5s"}}


def changes(shop, change):
    """Gives the new Checkpoint, once its pods run."""
    before = shop.checkpoints()[-1].name
    change()
    shop.until(lambda: (last := shop.checkpoints()[-1]).name != before and last.latest.rolled_out_at, "a new state")
    return shop.checkpoints()[-1]


def release(shop, image, notes=None, **container):
    """In one write, as `kubectl apply` makes it."""
    template = {"spec": {"containers": [{"name": "app", "image": image, **container}]}}
    patch = {"metadata": {"annotations": notes or {}}, "spec": {"template": template}}
    return lambda: shop.api.patch("Deployment", "web", patch)


def never_again_good(shop):
    shop.change_policy(verification={"watch": "1h"})


def mark(shop, number, **notes):
    shop.say("Checkpoint", next(each.name for each in shop.checkpoints() if each.spec.number == number), **notes)
