#!/bin/sh
# A scale command for an EC2 Auto Scaling group with one TaskManager on each instance.
# Usage: TASKMANAGER_GROUP=NAME aws-autoscaling-group.sh COUNT [ID-TO-REMOVE...]
# Each TaskManager must start with -D taskmanager.resource-id=<its instance id>.
# IAM: autoscaling:DescribeAutoScalingGroups, SetDesiredCapacity and TerminateInstanceInAutoScalingGroup.
set -eu

count=$1
shift
: "${TASKMANAGER_GROUP:?set it to the name of the Auto Scaling group}"

describe() {
	aws autoscaling describe-auto-scaling-groups --auto-scaling-group-names "$TASKMANAGER_GROUP" \
		--query "AutoScalingGroups[0].$1" --output text
}

if [ "$(describe DesiredCapacity)" = None ]; then
	echo "there is no Auto Scaling group $TASKMANAGER_GROUP in this account and region" >&2
	exit 1
fi

members=$(describe "Instances[?LifecycleState=='InService'].InstanceId")
for id in "$@"; do
	if ! echo "$members" | tr '\t' '\n' | grep -Fqx -- "$id"; then
		echo "$id is not in service in $TASKMANAGER_GROUP: is taskmanager.resource-id the instance id?" >&2
		exit 1
	fi
	aws autoscaling terminate-instance-in-auto-scaling-group --instance-id "$id" --should-decrement-desired-capacity >/dev/null
done

desired=$(describe DesiredCapacity)
if [ "$count" -gt "$desired" ]; then
	aws autoscaling set-desired-capacity --auto-scaling-group-name "$TASKMANAGER_GROUP" --desired-capacity "$count"
elif [ "$count" -lt "$desired" ]; then
	# Lowering the desired capacity would let AWS choose the instances, and it might take a busy one.
	echo "$TASKMANAGER_GROUP wants $desired instances, some of which run no TaskManager: end those by hand" >&2
	exit 1
fi
