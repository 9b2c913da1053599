package notify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"meshbench/bench/services/notify"
	"meshbench/firmware/userfile"
)

const (
	token  = "T0KEN"
	hangUp = 0 // a status for serve
)

func news() notify.Message {
	return notify.Message{
		Kind: notify.Failed, Build: "abc123",
		Title: "1 failed\r\nBcc: other@example.com",
		Text:  "<!channel> <at user_id=\"all\"></at> [a](b)\x1b",
	}
}

func open(config, stateFile string) (*notify.Notifier, error) {
	var c notify.Config
	if _, err := userfile.DecodeYAML("rig.yaml", []byte(config), &c); err != nil {
		return nil, err
	}
	return notify.New(c, stateFile)
}

// send stands for one run: it makes a notifier and sends one message.
func send(t *testing.T, config, stateFile string, message notify.Message) error {
	t.Helper()
	n, err := open(config, stateFile)
	if err != nil {
		t.Fatal(err)
	}
	return n.Send(t.Context(), message)
}

func stateFile(t *testing.T) string { return filepath.Join(t.TempDir(), "state", "notify.json") }

// serve puts a server's URL in HOOK_URL, and returns what is posted to it.
func serve(t *testing.T, status int, reply string) <-chan string {
	posts := make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
		if status == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HOOK_URL", server.URL+"/hook/"+token)
	return posts
}

func TestChatChannelsGetPlainText(t *testing.T) {
	for channel, want := range map[string]map[string]string{
		"webhook": {"kind": "failed", "title": "1 failed Bcc: other@example.com", "build": "abc123", "held_back": "0"},
		"slack": {
			"text": "meshbench: failed", "blocks.#.text.type": `["plain_text","plain_text"]`,
			"blocks.1.text.text": "&lt;!channel&gt; &lt;at user_id=\"all\"&gt;&lt;/at&gt; [a](b)\nBuild: abc123",
		},
		"feishu": {
			"msg_type": "text", "sign": "",
			"content.text": "meshbench: 1 failed Bcc: other@example.com\n" +
				"<\u200b!channel> <\u200bat user_id=\"all\"><\u200b/at> [a]\u200b(b)\nBuild: abc123",
		},
	} {
		posts := serve(t, http.StatusOK, `{"code":0,"msg":"success"}`)
		if err := send(t, channel+": {url_env: HOOK_URL}", stateFile(t), news()); err != nil {
			t.Fatal(err)
		}
		post := <-posts
		for path, value := range want {
			if got := gjson.Get(post, path).String(); got != value {
				t.Errorf("%s: %s is %q, want %q", channel, path, got, value)
			}
		}
	}
}

func TestFeishuSignsAndReportsRefusals(t *testing.T) {
	posts := serve(t, http.StatusOK, `{"code":19021,"msg":"sign match fail"}`)
	t.Setenv("BOT_SECRET", "demo")
	err := send(t, "feishu: {url_env: HOOK_URL, secret_env: BOT_SECRET}", stateFile(t), news())
	if fmt.Sprint(err) != "notify by feishu: the bot refused the message with code 19021" {
		t.Errorf("got %v", err)
	}
	post := gjson.Parse(<-posts)
	mac := hmac.New(sha256.New, []byte(post.Get("timestamp").Str+"\ndemo"))
	if post.Get("sign").Str != base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
		t.Errorf("posted %s", post)
	}
}

func TestThrottleSpansRunsAndCounts(t *testing.T) {
	posts := serve(t, http.StatusOK, "")
	state, config := stateFile(t), "webhook: {url_env: HOOK_URL}\n"
	for _, run := range []struct {
		setting string
		kind    notify.Kind
	}{
		{"", notify.Failed}, {"", notify.Failed}, {"", notify.Failed}, {"", notify.Regression},
		{"on: [failed]", notify.Degraded}, {"throttle: 0s", notify.Failed}, {"throttle: 0s", notify.Failed},
	} {
		if err := send(t, config+run.setting, state, notify.Message{Kind: run.kind}); err != nil {
			t.Fatal(err)
		}
	}
	var got string
	for len(posts) > 0 {
		got += gjson.Get(<-posts, "[kind,held_back]").Raw
	}
	if got != `["failed",0]["regression",0]["failed",2]["failed",0]` {
		t.Errorf("sent %s", got)
	}

	if err := os.WriteFile(state, []byte("{cut"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := send(t, config, state, news()); err == nil || len(posts) != 1 {
		t.Errorf("with a damaged state file: %d sent, %v", len(posts), err)
	}
}

func TestFailuresHideTheURLAndAreNotThrottled(t *testing.T) {
	state, config := stateFile(t), "webhook: {url_env: HOOK_URL}"
	for _, status := range []int{http.StatusNotFound, http.StatusFound, hangUp} {
		serve(t, status, "no route for /hook/"+token)
		if err := send(t, config, state, news()); err == nil || strings.Contains(err.Error(), token) {
			t.Errorf("status %d: %v", status, err)
		}
	}
	posts := serve(t, http.StatusOK, "")
	if err := send(t, config, state, news()); err != nil || len(posts) != 1 || gjson.Get(<-posts, "held_back").Int() != 3 {
		t.Errorf("after three failures: %v", err)
	}
}

func TestOffUnlessConfigured(t *testing.T) {
	state := stateFile(t)
	err := send(t, "", state, news())
	if _, statErr := os.Stat(state); err != nil || statErr == nil {
		t.Errorf("Send: %v; state file: %v", err, statErr)
	}
}

func TestBadConfig(t *testing.T) {
	t.Setenv("NOT_URL", token)
	for config, want := range map[string]string{
		"slack: {url_env: 'http://127.0.0.1/" + token + "'}": "notify.slack.url_env: expected the name of an environment variable, in capitals",
		"slack: {url_env: MESHBENCH_UNSET}":                  "notify.slack.url_env: the environment variable MESHBENCH_UNSET is not set",
		"feishu: {url_env: NOT_URL}":                         "notify.feishu.url_env: NOT_URL does not hold an http or https URL",
		"email: {server: mail, from: a@b.c, to: [d@e.f]}":    "notify.email.server: expected host:port",
		"email: {server: 'mail:25', from: a@b.c}":            "notify.email.to: expected a list of addresses",
		"on: [fail]": `rig.yaml:1:6: on[0]: "fail" is not one of regression, failed and degraded`,
	} {
		if _, err := open(config, ""); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// serveSMTP takes one session, and returns all that the client said. With a
// certificate it offers STARTTLS. It refuses any login, and repeats it.
func serveSMTP(t *testing.T, certificates ...tls.Certificate) (config string, session <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	said := make(chan string, 1)
	go func() {
		var transcript strings.Builder
		defer func() { said <- transcript.String() }()
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		peer := textproto.NewConn(conn)
		for reply := "220 ready"; peer.PrintfLine("%s", reply) == nil; {
			line, err := peer.ReadLine()
			fmt.Fprintln(&transcript, line)
			switch verb, _, _ := strings.Cut(line, " "); {
			case err != nil:
				return
			case verb == "EHLO" && len(certificates) > 0:
				reply = "250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN"
			case verb == "STARTTLS":
				_ = peer.PrintfLine("220 go on")
				peer = textproto.NewConn(tls.Server(conn, &tls.Config{Certificates: certificates}))
				if _, err := peer.ReadLine(); err != nil {
					return
				}
				reply = "250-hello\r\n250 AUTH PLAIN"
			case verb == "AUTH":
				reply = "535 refused: " + line
			case verb == "EHLO":
				reply = "250-hello\r\n250 AUTH PLAIN LOGIN"
			case verb == "DATA":
				_ = peer.PrintfLine("354 go on")
				_, _ = io.Copy(&transcript, peer.DotReader())
			case verb == "QUIT":
				_ = peer.PrintfLine("221 bye")
				return
			default:
				reply = "250 ok"
			}
		}
	}()
	return fmt.Sprintf("email:\n  server: %s\n  from: bench@example.com\n  to: [team@example.com]\n", listener.Addr()), said
}

func TestEmail(t *testing.T) {
	config, session := serveSMTP(t)
	if err := send(t, config, stateFile(t), news()); err != nil {
		t.Fatal(err)
	}
	envelope, data, _ := strings.Cut(<-session, "DATA\n")
	message, err := mail.ReadMessage(strings.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if strings.Count(envelope, "RCPT") != 1 || message.Header.Get("Bcc") != "" ||
		message.Header.Get("Subject") != "meshbench: 1 failed Bcc: other@example.com" ||
		!strings.HasPrefix(message.Header.Get("Content-Type"), "text/plain") || !strings.Contains(data, "Build: abc123") {
		t.Errorf("sent:\n%s%s", envelope, data)
	}
}

func TestPasswordNeedsTLS(t *testing.T) {
	t.Setenv("MAIL_PASSWORD", token)
	config, session := serveSMTP(t)
	err := send(t, config+"  username: bench\n  password_env: MAIL_PASSWORD\n", stateFile(t), news())
	if err == nil || !strings.Contains(err.Error(), "STARTTLS") {
		t.Fatalf("got %v", err)
	}
	if said := <-session; strings.Contains(said, "AUTH") {
		t.Errorf("the client said:\n%s", said)
	}
}

// privateAuthority returns a certificate for loopback that no system trusts, and its PEM file.
func privateAuthority(t *testing.T) (tls.Certificate, string) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return server.TLS.Certificates[0], path
}

func TestMailReachesARelayWithAPrivateAuthority(t *testing.T) {
	certificate, path := privateAuthority(t)
	for _, more := range []string{"", "  ca_file: " + path} {
		config, session := serveSMTP(t, certificate)
		err := send(t, config+more, stateFile(t), news())
		if said := <-session; err != nil || !strings.Contains(said, "STARTTLS\n") || !strings.Contains(said, "Build: abc123") {
			t.Errorf("with %q: %v, after:\n%s", more, err, said)
		}
	}
}

func TestALoginGoesOnlyToAVerifiedServerAndIsMaskedInItsRefusal(t *testing.T) {
	const login = "  username: bench\n  password_env: MAIL_PASSWORD\n"
	t.Setenv("MAIL_PASSWORD", token+"\n")
	certificate, path := privateAuthority(t)
	config, session := serveSMTP(t, certificate)
	err := send(t, config+login, stateFile(t), news())
	if said := <-session; !strings.Contains(fmt.Sprint(err), "ca_file") || strings.Contains(said, "AUTH") {
		t.Errorf("got %v, after:\n%s", err, said)
	}
	config, _ = serveSMTP(t, certificate)
	if err := send(t, config+login+"  ca_file: "+path, stateFile(t), news()); !strings.Contains(fmt.Sprint(err), "refused: AUTH PLAIN [masked]") {
		t.Errorf("got %v", err)
	}
}
