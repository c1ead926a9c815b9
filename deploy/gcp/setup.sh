#!/bin/sh
# Prepares a Google Cloud project for cronbridge, and prints the server's
# settings. It can be run again. See docs/gcp.md.
set -eu

if [ $# -ne 2 ]; then
	echo "usage: $0 PROJECT_ID REGION" >&2
	exit 2
fi
project=$1
region=$2
server=cronbridge@$project.iam.gserviceaccount.com
tick=cronbridge-tick@$project.iam.gserviceaccount.com
role=cronbridgeTimers

# Timers are never edited, paused or run by hand. fullView shows a job's body.
permissions=cloudscheduler.jobs.create,cloudscheduler.jobs.get,cloudscheduler.jobs.list,cloudscheduler.jobs.delete,cloudscheduler.jobs.fullView

# cloud runs gcloud in the project, and keeps standard output for the settings.
cloud() {
	gcloud "$@" --project "$project" --quiet >/dev/null
}

# persist tries a command for a minute, which a new account can take to be known.
persist() {
	for _ in 1 2 3 4 5 6; do
		"$@" && return
		sleep 10
	done
	"$@"
}

# account makes a service account unless it exists.
account() {
	cloud iam service-accounts describe "$1" 2>/dev/null ||
		cloud iam service-accounts create "${1%@*}" --display-name "$2"
}

cloud services enable cloudscheduler.googleapis.com iam.googleapis.com cloudresourcemanager.googleapis.com

account "$server" "cronbridge server"
account "$tick" "cronbridge timers" # only a name to call under: it gets no role

verb=create
if cloud iam roles describe "$role" 2>/dev/null; then
	verb=update
fi
cloud iam roles "$verb" "$role" --title "cronbridge timers" --stage GA --permissions "$permissions"

persist cloud projects add-iam-policy-binding "$project" \
	--member "serviceAccount:$server" --role "projects/$project/roles/$role" --condition None
persist cloud iam service-accounts add-iam-policy-binding "$tick" \
	--member "serviceAccount:$server" --role roles/iam.serviceAccountUser --condition None

cat <<END
# Run the server as $server, with:
export CRONBRIDGE_GCP_PROJECT=$project
export CRONBRIDGE_GCP_LOCATION=$region
export CRONBRIDGE_GCP_SERVICE_ACCOUNT=$tick
END
