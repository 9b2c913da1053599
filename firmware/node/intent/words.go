package intent

// words is a set of keywords, separated by commas. A longer word whose start
// is listed too is there for readers that match whole words.
type words string

const (
	local words = "local,locally,this board,coordinator,usb0,本机,本地,这块板,第一角色,协调器"
	light words = "light,led,rgb,ws2812,ws2812b,neopixel,颜色,灯"
	steps words = "then,after,afterwards,wait,sequence,workflow,first,next,先,再,后,等待,延迟,过,秒,分钟,闪,切换,变成,改为"

	climate words = "temp,temperature,hum,humid,humidity,aht20,aht10,温度,湿度,气温,室温"
	weather words = "weather,temperature,forecast,rain,wind,cold,hot,umbrella,coat," +
		"天气,气温,温度,预报,下雨,降雨,风力,降温,升温,冷不冷,热不热,带伞,穿衣,出门"
	asks words = "read,check,measure,detect,show,status,读取,检测,测量,查看,读一下,多少,状态"

	luxSensor words = "gy-30,gy30,bh1750,lux,光照,照度"
	luxTopic  words = "light level,ambient light,illuminance,light sensor,brightness sensor,光线,亮度,勒克斯,光传感器"
	luxAsks   words = asks + ",how bright,how much,数值,亮不亮"

	pinOutput words = "pin,io,gpio,output,relay,mosfet,high,low,引脚,脚位,输出,继电器,高电平,低电平,拉高,拉低"
	pinInput  words = "pin,io,gpio,button,switch,input,state,level,引脚,脚位,按钮,开关,输入,状态,电平"
	servo     words = "servo,angle,rotate,rotation,steer,pwm,pulse width,舵机,角度,旋转,转动,顺时针,逆时针,脉宽"

	environment words = "environment,environmental,all sensors,combined sensor,combined test,sensor suite," +
		"aht20,aht10,sgp30,gy-30,gy30,bh1750,综合测试,环境数据,环境传感器,全部传感器,所有传感器,温湿度,空气质量,光照"

	airSensor words = "sgp30"
	airTopic  words = "air quality,voc,tvoc,co2,eco2,indoor air,gas sensor,空气质量,空气传感器,气体传感器,气体数据"
	airAsks   words = asks + ",how is,what is,怎么样,数值"

	presenceSensor words = "hc-sr05,hcsr05,人体传感器"
	presenceTopic  words = "presence,human sensor,person,someone,anyone,nearby,proximity,distance sensor,ultrasonic," +
		"hc sr05,trig,echo,人体,有人,靠近,距离,测距,超声波,障碍"
	presenceAsks words = asks + ",is there,is anyone,is someone,有没有,有人吗,靠近吗"

	schedule words = "cron,schedule,timer,timed,remind,reminder,every,everyday,later," +
		"定时,计划任务,提醒,稍后,每隔,到点,每天,每日,早上,上午,中午,晚上,主动,关心,问候"

	meshNames  words = "mqtt,mesh,control_agent,sensor_agent"
	dispatched words = "sent,queued,published,已发送,已发出,已下发,已发布,已通过,发送到,下发到"
)

type colour struct {
	name  string
	words words
}

// colours lists the status light's colours, the one that wins a tie first.
func colours() []colour {
	return []colour{
		{"blue", "blue,蓝"}, {"green", "green,绿"}, {"red", "red,红"}, {"white", "white,白"},
		{"yellow", "yellow,黄"}, {"purple", "purple,紫"}, {"cyan", "cyan,青"}, {"orange", "orange,橙"},
		{"off", "off,关闭,关灯,熄灭"},
	}
}
