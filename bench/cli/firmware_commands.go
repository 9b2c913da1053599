package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/setup"
	"meshbench/firmware/build"
	"meshbench/firmware/flash"
	"meshbench/firmware/image"
	"meshbench/firmware/wire"
	"meshbench/fixtures"
	"meshbench/rig/hil"
)

type firmwareCommands struct {
	Firmware struct {
		Info    firmwareInfo    `cmd:"" help:"Describe an app image, a build folder or a folder of roles."`
		Build   firmwareBuild   `cmd:"" help:"Make the four lab builds with your idf.py."`
		Restore firmwareRestore `cmd:"" help:"Return boards to what they held before meshbench flashed them."`
	} `cmd:"" help:"Inspect, build and restore board firmware."`
}

type firmwareInfo struct {
	Path string `arg:"" help:"An app image, a build folder or a folder of roles."`
	jsonFlag
}

func (c firmwareInfo) Run(streams Streams) error {
	firmware, err := image.Open(c.Path)
	if err != nil {
		return badInput(err)
	}
	if c.JSON {
		err = writeJSON(streams.Out, firmware)
	} else {
		err = describeFirmware(streams.Out, firmware)
	}
	for _, build := range firmware.Builds {
		err = errors.Join(err, badInput(build.Check()))
	}
	return err
}

func describeFirmware(out io.Writer, firmware *image.Firmware) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(table, "%s\t%s\n", label, value)
		}
	}
	row("Firmware id", firmware.ID)
	for _, build := range firmware.Builds {
		size := fmt.Sprintf("%d bytes", build.Size)
		if build.Capacity > 0 {
			size += fmt.Sprintf(", %.1f%% of its partition", 100*float64(build.Size)/float64(build.Capacity))
		}
		fmt.Fprintln(table)
		row("Role", build.Role.Short())
		row("Project", build.Project)
		row("Version", build.Version)
		row("Compiled", strings.TrimSpace(build.Date+" "+build.Time))
		row("ESP-IDF", build.IDFVersion)
		row("Chip", build.Chip)
		row("ELF SHA-256", build.ELFSHA256)
		row("App size", size)
		row("Burns eFuses", build.BurnsEFuses)
	}
	return table.Flush()
}

type firmwareBuild struct {
	Source    string      `required:"" type:"existingdir" placeholder:"DIR" help:"The ESPAgent project, which is only read."`
	Config    string      `placeholder:"RIG.yaml" help:"A rig file, for its broker, its serve addresses and its mesh key."`
	Broker    string      `placeholder:"HOST:PORT" help:"The broker, as the boards reach it."`
	LLMURL    string      `name:"llm-url" placeholder:"URL" help:"The scripted LLM, as the boards reach it."`
	FeishuURL string      `placeholder:"URL" help:"The Feishu stand-in, as the boards reach it. Without it the channel is off."`
	Prefix    wire.Prefix `default:"espagent" placeholder:"TEXT" help:"The topic prefix (default: ${default})."`
	Out       string      `default:"build-lab" placeholder:"DIR" help:"A new folder, or an earlier lab build to replace (default: ${default})."`
	IDF       string      `name:"idf" placeholder:"PROGRAM" help:"The program to use for idf.py."`
}

// settings takes from the rig file what the flags leave open.
func (c firmwareBuild) settings() (build.Settings, error) {
	file, err := rigfile.Read(c.Config)
	if err != nil {
		return build.Settings{}, err
	}
	httpURL := func(address string) string {
		if address == "" {
			return ""
		}
		return "http://" + address
	}
	settings := build.Settings{
		Broker: strings.TrimRight(strings.TrimPrefix(cmp.Or(c.Broker, file.Broker, file.Serve.Broker), "mqtt://"), "/"), Prefix: c.Prefix,
		LLMURL: cmp.Or(c.LLMURL, httpURL(file.Serve.LLM)), FeishuURL: cmp.Or(c.FeishuURL, httpURL(file.Serve.Feishu)),
	}
	switch {
	case settings.Broker == "" || settings.LLMURL == "":
		return settings, errors.New("a lab build needs --broker and --llm-url, or a --config that has a broker and serve.llm")
	case strings.Contains(settings.Broker, "@"):
		return settings, errors.New("the firmware cannot log in to a broker; give --broker HOST:PORT")
	case !strings.Contains(settings.Broker, ":"):
		settings.Broker += ":1883"
	}
	settings.MeshKey, _, err = file.Keys()
	return settings, err
}

func (c firmwareBuild) Run(ctx context.Context, streams Streams) error {
	settings, err := c.settings()
	if err != nil {
		return badInput(err)
	}
	builder := build.Builder{
		Source: c.Source, Out: c.Out, IDF: c.IDF, Settings: settings, SPIFFS: fixtures.SPIFFS(),
		Progress: func(role wire.Role) { fmt.Fprintf(streams.Err, "Building the %s\n", role.Short()) },
	}
	if err := builder.Check(); err != nil {
		return badInput(err)
	}
	firmware, err := builder.Build(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(streams.Err, "Built. Flash and test it with: meshbench run --rig hil --config RIG.yaml --firmware %s\n", c.Out)
	return describeFirmware(streams.Out, firmware)
}

type firmwareRestore struct {
	Ports   []hil.Port `arg:"" optional:"" name:"port" help:"The boards' ports."`
	Config  string     `placeholder:"RIG.yaml" help:"A rig file, for all of its boards."`
	Esptool string     `placeholder:"PROGRAM" help:"The program to use for esptool."`
	Baud    int        `placeholder:"N" help:"The transfer speed, if not 460800."`
	lockFlag
}

func (c firmwareRestore) Run(ctx context.Context, streams Streams) error {
	file, err := rigfile.Read(c.Config)
	if err != nil {
		return badInput(err)
	}
	var ports []hil.Port
	var names []string
	for _, port := range append(file.Ports(), c.Ports...) {
		if !slices.ContainsFunc(ports, port.Is) {
			ports, names = append(ports, port), append(names, string(port))
		}
	}
	if len(ports) == 0 {
		return badInput(errors.New("name the boards to restore: their ports, or --config RIG.yaml"))
	}
	release, err := hil.Lock(ctx, ports, c.WaitForLock, streams.Err)
	if err != nil {
		return err
	}
	defer release()
	if err := setup.CheckStandalone(file); err != nil {
		return badInput(err)
	}
	flasher := flash.Flasher{
		Esptool: c.Esptool, Baud: c.Baud,
		Progress: func(port, step string) { fmt.Fprintf(streams.Err, "%s: %s\n", port, step) },
	}
	results, err := flasher.Restore(ctx, names)
	for _, result := range results {
		if result.Written {
			fmt.Fprintf(streams.Out, "%s (%s) is restored\n", result.Port, result.MAC)
		}
	}
	return err
}
