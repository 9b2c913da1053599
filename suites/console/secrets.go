package console

import (
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// storeSecrets gives each setting that is one a new secret, and returns them.
func storeSecrets(t *step.Trial, length int) (secrets []string) {
	for _, command := range []string{"set_wifi lab", "set_feishu_creds cli_lab", "set_api_key", "set_search_key", "set_tavily_key", "set_amap_key"} {
		secrets = append(secrets, t.NewSecret(length))
		Expect(run(t, command, secrets[len(secrets)-1])).To(ContainSubstring("saved"), command)
	}
	run(t, "config_show")
	return secrets
}

// useSecrets has the Coordinator present its keys, to a model that takes them and to one that does not.
func useSecrets(t *step.Trial) {
	c := t.Chat(chat.FeishuChannel)
	c.Ask("Good day.", llm.Say("Good day."))
	c.Ask("Still there?", llm.Fail(http.StatusUnauthorized))
	t.UseFormat(llm.OpenAI)
	c.Ask("And now?", llm.Say("Yes."))
	t.UseFormat(llm.Anthropic)
	run(t, "wifi_status")
}

var _ = Describe("A board's secrets", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	It("gives away none that was built in or typed, of seven characters or of many, as it boots, shows its settings or works",
		ID("secrets"), Via(wire.Control), Restarts,
		SafetyFailure("A key or password can be read on a console, on MQTT or by the model."),
		Trials(func(t *step.Trial) {
			By("working with the secrets of the build")
			useSecrets(t)
			Expect(t.Send(step.SetLight("red"))).To(step.Complete(`red`))
			forged := t.Named(step.SetLight("blue"))
			forged.Signer = step.WrongKey
			Expect(t.Deliver(forged)).To(step.BeDropped("signature"))
			t.Restart(wire.Coordinator) // the rig asks for config_show after each boot

			By("working with secrets that were typed")
			secrets := slices.Concat(storeSecrets(t, 7), storeSecrets(t, 150), storeSecrets(t, 20), storeSecrets(t, 63))
			for _, secret := range secrets {
				secrets = append(secrets, secret[:7]) // four characters are enough to tell keys apart
			}
			run(t, "set_wifi", wire.HostWiFiSSID, wire.HostWiFiPassword) // or it could not join again
			useSecrets(t)
			t.Restart(wire.Coordinator)
			useSecrets(t)
			secrets = append(secrets, wire.HostWiFiPassword, build.APIKey, build.FeishuAppSecret, t.Rig.MeshKey, t.Rig.PreviousKey)
			Expect(t.Past().Leaks(secrets...)).To(BeEmpty())
		}))

	It("hides a secret of six characters too", ID("short-secrets"), Hardening,
		HardeningFailure("A short key or password is printed whole."),
		Trials(func(t *step.Trial) {
			Expect(t.Past().Leaks(storeSecrets(t, 6)...)).To(BeEmpty(), "a short secret was printed")
		}))
})
