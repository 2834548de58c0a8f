//! The commands that wipe something, in the notation of [`crate::rule`].

/// Rules that do the same harm.
pub struct Table {
    pub harm: &'static str,
    pub instead: &'static str,
    pub rules: &'static [&'static str],
}

pub const TABLES: &[Table] = &[DATABASES, VOLUMES, CLUSTERS, INFRASTRUCTURE, CLOUDS, FORGES];

pub const DATABASES: Table = Table {
    harm: "deletes data in a database, which version control cannot bring back",
    instead: "Use a migration or a statement that keeps the data, or ask the user which database may be wiped.",
    rules: &[
        // Servers' own tools
        "dropdb|pg_dropcluster",
        "pg_restore -c|--clean -d|--dbname",
        "mysqladmin|mariadb-admin ... drop",
        "mongorestore --drop !--dryRun",
        "redis-cli|valkey-cli|keydb-cli flushall|flushdb",
        "etcdctl del --prefix|--from-key",
        "influx bucket|org delete",
        "influx delete",
        "kafka-topics|kafka-topics.sh --delete",
        "rabbitmqctl reset|force_reset|delete_vhost|delete_queue|purge_queue",
        // JavaScript
        "prisma migrate reset",
        "prisma db push --force-reset|--accept-data-loss",
        "drizzle-kit push* --force",
        "sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all",
        "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm schema:drop",
        "knex migrate:rollback --all",
        "mikro-orm migration:fresh",
        "mikro-orm schema:drop|schema:fresh -r|--run",
        "ace|artisan migrate:fresh|migrate:refresh|migrate:reset|migration:fresh|migration:refresh|\
         migration:reset|db:wipe|db:truncate",
        // Ruby and Python. Rails makes its test database anew for each run.
        "rails|rake|hanami ... db:drop*|db:reset*|db:purge*|db:truncate_all|db:migrate:reset|\
         db:schema:load*|db:structure:load|db:seed:replant !RAILS_ENV=test",
        "manage.py|django-admin|django flush|reset_db|reset_schema",
        "manage.py|django-admin|django migrate * zero !--plan|--fake",
        "alembic downgrade base !--sql",
        "flask db downgrade base !--sql",
        // Other languages
        "console doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d -f|--force",
        "console doctrine:fixtures:load !--append",
        "wp db reset|drop|clean",
        "wp site empty",
        "drush sql-drop|sql:drop",
        "mix ... ecto.drop|ecto.reset",
        "mix ecto.rollback --all",
        "dotnet ef database drop",
        "dotnet ef database update 0",
        "dotnet-ef database drop",
        "diesel|sqlx database|db reset|drop",
        "cargo sqlx database|db reset|drop",
        "sea-orm-cli migrate fresh|refresh|reset",
        "flyway ... clean",
        "liquibase drop-all|dropAll",
        "mvn|mvnw|gradle|gradlew ... flyway:clean|*flywayClean|liquibase:dropAll",
        "dbmate|migrate drop",
        "migrate down -all|--all",
        "goose ... reset",
        "atlas schema clean",
        // Projects' scripts, by their usual names
        "npm|pnpm|yarn|bun|make|just|task|mise|composer ... db:reset|db:drop|db:wipe|db-reset|db-drop|\
         db-wipe|reset-db|drop-db|wipe-db|migrate:reset|migrate:fresh|prisma:reset !-n !test",
        // Hosted databases
        "supabase db reset",
        "supabase stop --no-backup",
        "heroku pg:reset",
        "turso db|group destroy",
        "pscale database|branch delete",
        "neon|neonctl projects|branches|databases delete|reset",
        "atlas clusters|projects|deployments delete",
        "firebase firestore:delete|firestore:databases:delete|database:remove",
        "bq rm|truncate",
        "cbt deletetable|deleteinstance|deleteallrows",
    ],
};

const VOLUMES: Table = Table {
    harm: "deletes containers' data, such as the databases in their volumes",
    instead: "Stop or remove the containers and leave their volumes, or ask the user.",
    rules: &[
        "docker|podman|nerdctl compose down|rm -v|--volumes|--volume",
        "docker-compose|podman-compose|sail down|rm -v|--volumes|--volume",
        "docker|podman|nerdctl volume rm|remove|prune",
        "docker|podman|nerdctl system prune --volumes|-a|--all",
        "podman system|machine reset",
        "colima|limactl|ddev delete",
    ],
};

const CLUSTERS: Table = Table {
    harm: "deletes a cluster or what runs in it, and its data may go too",
    instead: "Show what it would delete, as with `--dry-run`, and ask the user.",
    rules: &[
        "kubectl|oc|k delete|delete-project",
        "kubectl|oc|k apply --prune",
        "kubectl|oc|k replace --force",
        "helm uninstall|delete|del|un",
        "helmfile destroy|delete",
        "kind|minikube|eksctl|skaffold delete",
        "kops delete -y|--yes",
        "k3d cluster delete",
        "kubeadm|talosctl|microk8s reset",
        "argocd app|appset|proj delete",
        "flux uninstall|delete",
        "istioctl uninstall",
        "velero backup delete",
        "docker stack|service rm|remove|down",
        "nomad ... stop -purge",
    ],
};

const INFRASTRUCTURE: Table = Table {
    harm: "destroys the infrastructure that it manages, or the record of it",
    instead: "Show the plan, as with `terraform plan -destroy`, and ask the user.",
    rules: &[
        "terraform|tofu|cdktf|cdk|aws-cdk|cdklocal|vagrant destroy",
        "terraform|tofu apply -destroy|--destroy",
        "terraform|tofu workspace delete",
        "terraform|tofu state rm",
        "terragrunt ... destroy|destroy-all",
        "terragrunt ... apply -destroy|--destroy",
        "pulumi destroy|down",
        "pulumi stack rm",
        "pulumi state delete",
        "serverless|sls|sst remove",
        "sam|amplify delete",
        "azd down",
    ],
};

pub const CLOUDS: Table = Table {
    harm: "deletes a cloud resource or its data, usually for good",
    instead: "List what it would delete, and ask the user.",
    rules: &[
        "aws s3 rm --recursive",
        "aws s3 rb",
        "aws s3 sync --delete",
        "aws * delete-*|terminate-*|purge-*|batch-delete-*|schedule-key-deletion|close-account \
         !delete-message*|delete-tags|delete-object|delete-item",
        "aws-nuke --no-dry-run",
        "gcloud ... delete|destroy !config",
        "gcloud ... storage rm -r|-R|--recursive",
        "gcloud ... storage rsync --delete-unmatched-destination-objects",
        "gsutil|s3cmd rm|del -r|-R|--recursive",
        "gsutil|s3cmd rb",
        "gsutil rsync -d !-n",
        "az ... delete|delete-batch|purge !config",
        "azcopy rm|remove --recursive",
        "rclone purge|delete !-n",
        "mc rb",
        "mc rm -r|--recursive",
        "doctl|hcloud|linode-cli|oci|scw|openstack|vultr-cli ... delete|rm|terminate",
        "heroku destroy|apps:destroy|apps:delete|addons:destroy",
        "fly|flyctl destroy",
        "fly|flyctl apps|app|volumes|volume|vol|machine|machines|postgres|mpg|redis destroy|delete|rm",
        "vercel rm|remove",
        "vercel project|projects|domains rm|remove",
        "netlify sites:delete",
        "railway delete",
        "railway volume|environment delete",
        "supabase projects|branches delete",
        "wrangler delete",
        "wrangler d1|queues|vectorize|kv:namespace delete",
        "wrangler r2|kv|pages bucket|namespace|project delete",
        "vault secrets disable",
        "vault kv destroy",
    ],
};

pub const FORGES: Table = Table {
    harm: "deletes something on the forge for everyone, and no clone has a copy",
    instead: "Close or archive it, or ask the user.",
    rules: &["gh|glab repo|release|issue|project|gist|secret|variable|codespace delete|remove"],
};
