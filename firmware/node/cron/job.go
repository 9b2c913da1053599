package cron

import (
	"context"
	"errors"
	"fmt"
	"time"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/tool"
)

// The kinds of schedule.
const (
	every = "every"
	once  = "at"
	daily = "daily"
)

type job struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Message   string   `json:"message"`
	Chat      bus.Chat `json:"chat"`
	Kind      string   `json:"kind"`
	IntervalS int      `json:"interval_s"`
	Epoch     int      `json:"at_epoch"`
	Hour      int      `json:"hour"`
	Minute    int      `json:"minute"`

	stop context.CancelFunc
}

func jobFrom(args tool.Args, asker bus.Chat) job {
	j := job{
		Name: args.Text("name"), Message: args.Text("message"), Kind: args.Text("schedule_type"), Chat: asker,
		IntervalS: args.IntOr("interval_s", 0), Epoch: args.IntOr("at_epoch", 0),
		Hour: args.IntOr("hour", -1), Minute: args.IntOr("minute", -1),
	}
	if channel := args.Text("channel"); channel != "" {
		j.Chat.Channel = channel
	}
	if id := args.Text("chat_id"); id != "" {
		j.Chat.ID = id
	}
	return j
}

func (j job) validate(now time.Time) error {
	switch {
	case j.Name == "" || j.Kind == "" || j.Message == "":
		return errors.New("missing required fields (name, schedule_type, message)")
	case j.Kind != every && j.Kind != once && j.Kind != daily:
		return errors.New("schedule_type must be 'every', 'at', or 'daily'")
	case j.Kind == every && j.IntervalS <= 0:
		return errors.New("'every' schedule requires positive 'interval_s'")
	case j.Kind == once && int64(j.Epoch) <= now.Unix():
		return fmt.Errorf("at_epoch %d is in the past (now=%d)", j.Epoch, now.Unix())
	case j.Kind == daily && (j.Hour < 0 || j.Hour > 23 || j.Minute < 0 || j.Minute > 59):
		return errors.New("'daily' schedule requires hour 0-23 and minute 0-59")
	}
	return nil
}

// next is when the job is next due.
func (j job) next(now time.Time) time.Time {
	switch j.Kind {
	case every:
		return time.Unix(now.Unix()+int64(j.IntervalS), 0)
	case once:
		return time.Unix(int64(j.Epoch), 0)
	}
	year, month, day := now.In(zone).Date()
	due := time.Date(year, month, day, j.Hour, j.Minute, 0, 0, zone)
	if !due.After(now) {
		return due.AddDate(0, 0, 1)
	}
	return due
}

func (j job) added(now time.Time) tool.Result {
	due := j.next(now).Unix()
	switch j.Kind {
	case every:
		return tool.OKf("Added recurring job '%s' (id=%s), runs every %d seconds. Next run at epoch %d.", j.Name, j.ID, j.IntervalS, due)
	case once:
		return tool.OKf("Added one-shot job '%s' (id=%s), fires at epoch %d. Will be deleted after firing.", j.Name, j.ID, due)
	}
	return tool.OKf("Added daily job '%s' (id=%s), runs at %02d:%02d local time. Next run at epoch %d.", j.Name, j.ID, j.Hour, j.Minute, due)
}

func (j job) schedule() string {
	switch j.Kind {
	case every:
		return fmt.Sprintf("every %ds", j.IntervalS)
	case once:
		return fmt.Sprintf("at %d", j.Epoch)
	}
	return fmt.Sprintf("daily at %02d:%02d", j.Hour, j.Minute)
}
