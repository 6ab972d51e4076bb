"""Three invented post-mortems."""

import json

PAYMENTS = {
    "id": "INC-001",
    "title": "Payment service outage",
    "root_cause": "The database connection pool was exhausted during a sale.",
    "resolution": "Lowered the pool size of each pod.",
    "runbook": "Count the open connections. Compare them with max_connections.",
    "lesson": "Pools add up across pods. Alert at 80%.",
}
CHECKOUT = {
    "id": "INC-002",
    "title": "Checkout timeout",
    "root_cause": "Slow queries on the orders table, which had lost an index.",
    "resolution": "Created the index again.",
    "runbook": "Read the slow query log; run EXPLAIN on the worst.",
    "lesson": 'Review migrations that say "drop index", even in a café.',
}
NOTIFICATIONS = {
    "id": "INC-003",
    "title": "Notification queue stopped",
    "root_cause": "The queue consumer crashed, so messages piled up.",
    "resolution": "Started the consumer again.",
    "runbook": "Check the queue depth. Check that consumer v2.1 is running. Replay dead letters.",
    "lesson": "Alert on queue age. Depth alone is not enough.",
}
THREE = [PAYMENTS, CHECKOUT, NOTIFICATIONS]


def write_json(folder, records, name="incidents.json"):
    path = folder / name
    path.write_text(json.dumps(records))
    return path


RESTORE_STEPS = """Use this when the orders database is corrupt.

## Prerequisites

- The dump of last night, in `/backup`

> **Warning:** this drops every collection.

## Stop the writers

```sh
kubectl scale deployment/orders --replicas=0
```

## Restore the dump

```sh
mongorestore --drop --gzip --archive=/backup/orders.gz --nsInclude='orders.*' --numParallelCollections=8 \\
  --writeConcern='{w: "majority"}'

mongosh --eval 'db.orders.countDocuments()'
```

## Start the writers

    kubectl scale deployment/orders --replicas=3"""
