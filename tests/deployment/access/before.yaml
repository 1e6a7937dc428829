instances:
  app_0: {template: app}
  app_1: {template: app}
  extra_0: {template: extra}
  store_0: {template: store, substitution: catalog/store.yaml}
  store_0/db_0: {template: store/db}
relationships:
  - {source: app_0, requirement: host, target: dc/box_1}
  - {source: app_1, requirement: host, target: dc/box_2}
  - {source: extra_0, requirement: host, target: dc/box_2}
  - {source: store_0/db_0, requirement: host, target: dc/box_0}
  - {source: app_0, requirement: db, target: store_0/db_0}
  - {source: app_1, requirement: db, target: store_0/db_0}
