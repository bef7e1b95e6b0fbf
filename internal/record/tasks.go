package record

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// RequestedTasks are those that people ask for.
var RequestedTasks = []api.Task{api.TaskForce, api.TaskRotateCertificates, api.TaskResetServicePrincipal}

// HasTask reports whether the update has yet to do that task.
func HasTask(r *api.Record, task api.Task) bool { return slices.Contains(r.Tasks, task) }

// AddTask makes a task part of the update.
func AddTask(r *api.Record, task api.Task) { r.Tasks = collect.Union(r.Tasks, []api.Task{task}) }

// DropTask takes a task out of the update.
func DropTask(r *api.Record, task api.Task) {
	r.Tasks = collect.Filter(r.Tasks, func(other api.Task) bool { return other != task })
}

// FinishTask notes that a task's step has succeeded.
func FinishTask(r *api.Record, task api.Task) {
	DropTask(r, task)
	if task == api.TaskRotateCertificates {
		AddTask(r, api.TaskRenewEndpoint)
	}
}

// WithdrawTasks calls off those that people have asked for. One that Azure is working on goes on.
func WithdrawTasks(r *api.Record, running api.Task) {
	for _, task := range RequestedTasks {
		if task != running {
			DropTask(r, task)
		}
	}
}
