"""The words that tell a login secret from a booking code, in the major languages, by the part they play.

An entry is a stem, and case, accents and punctuation in it do not matter. In Latin script it matches at the start
of a word, or with a leading `*` inside compounds too; in other scripts it matches anywhere. A trailing `$` ends the
word. The longest entry wins, so a phrase overrides the words in it.
"""

from enum import Enum, auto


class WordRole(Enum):
    CODE = auto()
    # A code that is a login secret by its name alone.
    OTP = auto()
    PASSWORD = auto()
    LINK = auto()
    ACCOUNT = auto()

    LOGIN = auto()
    VERIFY = auto()
    # Weaker than VERIFY, since bookings are confirmed too.
    CONFIRM = auto()
    # Weaker still, since it names a receipt as often as a request.
    CONFIRMATION = auto()
    RESET = auto()
    # Weaker than RESET, since footers and advice say it too.
    CHOOSE = auto()
    ONE_TIME = auto()
    SECURITY = auto()
    ENTER = auto()

    SECRECY = auto()
    EXPIRY = auto()
    MINUTES = auto()
    IGNORE = auto()
    UNASKED = auto()
    NOT_YOU = auto()
    # It tells of something that has already happened to an account.
    NOTICE = auto()

    # What else has a code: offers, bookings, parcels, meetings, doors, programs.
    OTHER = auto()
    # It names the number that follows as something that is no secret.
    LABEL = auto()
    # It only looks like another entry.
    NOTHING = auto()


WORDS = {
    WordRole.CODE: """*code|*kod|*koodi|codigo|codice|codici|pin$|token$|mã số|mã của bạn|mã xác nhận|mã này|mã sau
        |nhập mã|код|رمز|رموز|كود|קוד|कोड|पिन|รหัส|代码|代碼|确认码|確認碼|コード|確認番号|暗証番号|코드""",
    WordRole.OTP: """otp|totp|tan$|mtan$|smstan$|verification number|recovery key|mã xác thực|mã xác minh|mã đăng nhập
        |mã bảo mật|mã khôi phục|mã dự phòng|mã kích hoạt|ओटीपी|验证码|驗證碼|校验码|认证码|認證碼|动态码|動態碼
        |安全码|安全碼|登录码|登入碼|恢复码|備用碼|备用码|復原碼|認証番号|確認コード|認証キー|인증번호|인증 번호
        |승인코드""",
    WordRole.PASSWORD: """*password|*passwort|passphrase|*kennwort|mot de passe|contraseña|clave|senha|palavra-passe
        |*wachtwoord|hasło|hasła|heslo|hesla|*lösenord|*adgangskode|*passord|salasan|şifre|parola|kata sandi|sandi$
        |mật khẩu|парол|كلمة المرور|كلمة مرور|كلمة السر|סיסמ|पासवर्ड|รหัสผ่าน|密码|密碼|口令|パスワード|비밀번호
        |recovery phrase|seed phrase|secret phrase""",
    WordRole.LINK: """*link|url$|button|lien$|bouton|enlace|vínculo|botón|ligação|botão|pulsante|knop|odkaz|*länk
        |*lenke|bağlantı|tautan|liên kết|ссылк|посиланн|رابط|קישור|लिंक|ลิงก์|链接|連結|鏈接|リンク|링크""",
    WordRole.ACCOUNT: """account|e-mail|email|identit|identidad|sign-up|signup|registration|it's you|it is you|device
        |*konto|konta|registrierung|compte|courriel|cuenta|correo|conta$|cadastro|účet|účtu|e-post|sähköposti|tili
        |hesab|hesap|akun|tài khoản|аккаунт|учетн|почт|регистрац|акаунт|обліков|пошт|реєстрац|حساب|بريد|חשבון|דוא
        |אימייל|खात|ईमेल|บัญชี|อีเมล|账户|帐户|账号|帐号|帳戶|帳號|邮箱|郵箱|信箱|电子邮件|電子郵件|アカウント
        |メールアドレス|本登録|계정|이메일""",
    WordRole.LOGIN: """sign in$|signin|signing in$|sign into|sign you in|sign me in|sign-on$|log in$|login|logging in$
        |log into|log you in|log me in|log on$|logon|magic$|access your account|anmeld|anzumelden|einlogg|einzulogg
        |connexion|connecter|connectez|magique|iniciar sesión|inicia sesión|inicio de sesión|mágico|entrar$
        |iniciar sessão|accedi|accedere|inlog|in te loggen|aanmeld|logowani|zalog|přihl|logga in|logg inn|log ind
        |logge in|innlogg|pålogg|kirjau|giriş|oturum aç|masuk|đăng nhập|вход|войти|вхід|увійти|الدخول|התחבר|כניסה
        |लॉगिन|लॉग इन|साइन इन|เข้าสู่ระบบ|ลงชื่อเข้าใช้|登录|登入|登陆|ログイン|サインイン|マジック|로그인""",
    WordRole.VERIFY: """*verif|authenti|autenti|auth$|autoriza|validat|validez|valider|validac|validar|activat|activer
        |activez|activa$|activar|activac|activeer|ativa|attiva|*aktivier|aktiver|aktivac|aktivov|aktyw|aktivoi
        |aktivasi|aktifkan|weryfik|zweryfik|ověř|vahvist|doğrula|etkinleştir|xác minh|xác thực|kích hoạt|провероч
        |верифи|аутентиф|авториз|актив|перевір|تحقق|تفعيل|مصادقة|אימות|אמת|सत्याप|ยืนยันตัวตน|验证|驗證|认证|認證|激活
        |啟用|認証|本人確認|有効化|인증""",
    WordRole.CONFIRM: """confirm|conferm|approve|authoriz|authoris|*bestätig|bevestig|potwierd|potvr|bekräft|bekræft
        |bekreft|onay|konfirmasi|xác nhận|подтвер|підтвер|تأكيد|אישור|אשר|पुष्टि|ยืนยัน|确认|確認|확인""",
    WordRole.CONFIRMATION: """confirmation|*bestätigung|confirmación|confirmação|bevestiging|potwierdzenie|potvrzení
        |bekräftelse|bekræftelse|bekreftelse""",
    WordRole.RESET: """reset|recover|unlock|zurück|*zurücksetz|wiederherstell|réinitialis|récupér|restablec|restabelec
        |redefin|reimpost|ripristin|herstel|opnieuw in|zreset|odzysk|obnov|återställ|nulstil|tilbakestill|nollaa
        |palaut|sıfırla|kurtarma|atur ulang|mengatur ulang|setel ulang|pemulihan|đặt lại|khôi phục|сброс|восстанов
        |скид|скинути|віднов|إعادة تعيين|استعادة|استرداد|איפוס|אפס|שחזור|रीसेट|รีเซ็ต|กู้คืน|重置|重設|重设|找回|恢复
        |再設定|リセット|재설정|복구""",
    WordRole.CHOOSE: """set$|setup|choose|create|change|new$|pick$|forgot|neues|festleg|ändern|vergessen|nouveau|choisi
        |définir|créer|oublié|nueva|crea$|crear|cambia|establec|olvid|nova$|criar|definir|alterar|esquec|nuova
        |imposta|dimentic|nieuw|instel|vergeten|nowe|ustaw|nové|nastav|nytt|ny$|uusi|yeni$|baru$|mới$|нов|смен|змін
        |جديدة|חדשה|नया|ใหม่|设置|設定|修改|変更|설정|변경""",
    WordRole.ONE_TIME: """one-time|onetime|single-use|temporary|temp$|initial|backup|back-up|once$|one use|einmal
        |temporär|vorläufig|vorübergehend|usage unique|temporaire|provisoire|de secours|une seule|un solo uso
        |una vez|temporal|provisional|respaldo|uso único|temporári|provisóri|uma vez|monouso|temporane|provvisori
        |una sola|eenmalig|tijdelijk|jednoraz|tymczas|zapasow|dočasn|záložn|engång|engang|tillfällig|midlertidig
        |kertakäyt|väliaikai|tek kullanım|tek sefer|geçici|yedek|sekali pakai|sementara|cadangan|một lần|tạm thời
        |одноразов|временн|тимчасов|резервн|مرة واحدة|مؤقت|احتياطي|חד-פעמי|חד פעמי|זמני|גיבוי|अस्थायी|वन-टाइम
        |ครั้งเดียว|ชั่วคราว|一次性|临时|臨時|初始|动态|動態|备用|備用|ワンタイム|仮|初期|バックアップ|일회용|임시|백업""",
    WordRole.SECURITY: """security|authentication|two-factor|two-step|2-step|2fa$|mfa$|multi-factor|zwei-faktor|guard$
        |sms|sicherheit|sécurité|seguridad|segurança|sicurezza|beveiliging|bezpiecz|bezpeč|säkerhet|sikkerhe|turva
        |güvenlik|keamanan|безопасн|безпек|أمان|אבטחה|सुरक्षा|ความปลอดภัย|安全|セキュリティ|보안""",
    WordRole.ENTER: """enter|use$|type$|input|access$|paste|gib$|geben sie|eingeb|saisi|entrez|utilisez|introdu|ingres
        |usa$|digit$|digite|insira|inserisci|voer$|gebruik|wpisz|wprowadź|zadej|ange$|indtast|skriv inn|syötä|girin
        |masukkan|gunakan|nhập|введи|введіть|أدخل|הזן|הזינו|दर्ज|กรอก|ป้อน|输入|輸入|入力|입력""",
    WordRole.SECRECY: """not share|n't share|never share|not be shared|anyone|nobody|no one|never ask|not disclose
        |niemand|nicht weiter|ne le partagez|ne partagez|ne le communiquez|compartas|comparta$|nadie|compartilhe
        |ninguém|non condivid|nessuno|nikomu|dela inte|dela aldrig|ikke del|del ikke|kimse|siapa pun|siapapun
        |jangan bagikan|không chia sẻ|никому|нікому|لا تشارك|אל תשת|साझा न|शेयर न|ห้ามบอก|อย่าเปิดเผย|泄露|洩漏|他人
        |第三者|타인""",
    WordRole.EXPIRY: """expir|valid$|good for|works for|only be used|only work|will work|stop working|lasts|active for
        |gültig|läuft|verfällt|valable|válid|caduca|vence|scad|geldig|verloopt|vervalt|ważn|wygas|platn|platí|vyprš
        |giltig|gäller|går ut|gyldig|udløb|utløp|voimassa|vanhen|geçerli|berlaku|kedaluwarsa|hết hạn|hiệu lực
        |действ|истек|дійсн|діє|صالح|صلاحي|תקף|תוקף|יפוג|मान्य|वैध|समाप्त|หมดอายุ|ใช้ได้|有效|失效|过期|過期|有効|유효
        |만료""",
    WordRole.MINUTES: """minut|min$|mins$|minuu|dakika|menit|phút|минут|хвилин|دقيق|دقائق|דקות|मिनट|นาที|分钟|分鐘|分間
        |分以内|분""",
    WordRole.IGNORE: """ignor|disregard|negeer|negeren|zignor|bortse|se bort|dikkate alma|yok say|abaikan|mengabaikan
        |bỏ qua|игнор|ігнор|تجاهل|התעלם|अनदेखा|नज़रअंदाज़|เพิกเฉย|ละเว้น|忽略|無視|破棄|무시""",
    WordRole.UNASKED: """*n't request|not request|*n't ask|not ask for|*n't try|not try to|*n't create|not create
        |*n't sign up|not sign up|*n't make this request|not make this request|nicht angefordert|nicht angefragt
        |pas demandé|no solicit|no has solicit|no ha solicit|não solicit|não pediu|non hai richiesto
        |niet aangevraagd|nie prosił|nežádal|inte begär|ikke har bedt|ikke ba om|et pyytänyt|talep etmedi
        |tidak meminta|không yêu cầu|не запрашивали|не запитували|لم تطلب|לא ביקשת|अनुरोध नहीं|ไม่ได้ขอ|ไม่ได้ร้องขอ
        |没有请求|未请求|未要求|요청하지 않""",
    WordRole.NOT_YOU: """*n't you|not you$|*n't recogni|not recogni|*n't make this|not make this|*n't do this
        |not do this|*n't change|not change your|if not$|nicht sie$|nicht du$|das nicht|dies nicht|pas vous
        |pas à l'origine|no fuiste|no has sido|no fue usted|no reconoce|não foi você|não reconhece|non sei stato
        |non eri tu|non riconosci|jij niet|dit niet|to nie ty|nebyli vy|inte du$|inte var du|ikke var dig
        |ikke var deg|siz değil|bukan anda|không phải bạn|не вы|не ви|لم تكن أنت|לא אתה|आप नहीं|ไม่ใช่คุณ|不是您|不是你
        |非本人|心当たり|본인이 아|본인이 요청""",
    WordRole.NOTICE: """new sign-in|new login|new log-in|new device|was changed|been changed|password changed|was reset
        |was updated|been updated|successfully|security alert|was used to|just signed in|neue anmeldung|neuen gerät
        |wurde geändert|erfolgreich|nouvelle connexion|nouvel appareil|été modifié|nuevo inicio de sesión
        |nuevo dispositivo|ha cambiado|novo login|novo acesso|novo dispositivo|foi alterada|nuovo accesso
        |nuovo dispositivo|nieuwe aanmelding|nieuwe inlog|nieuw apparaat|nowe logowanie|nové přihlášení
        |ny inloggning|ny pålogging|nyt login|yeni giriş|yeni bir cihaz|login baru|perangkat baru|đăng nhập mới
        |thiết bị mới|новый вход|нового устройства|новий вхід|нового пристрою|دخول جديد|جهاز جديد|כניסה חדשה
        |מכשיר חדש|नए डिवाइस|อุปกรณ์ใหม่|新设备|新裝置|新しいログイン|新しい端末|新しいデバイス|새로운 로그인|새 기기
        |새로운 기기""",
    WordRole.OTHER: """promo|coupon|discount|voucher|gift|referral|invite code|offer|sale$|checkout|redeem|order
        |booking|reserva|flight|ticket|check-in|pnr$|tracking|parcel|package|pickup|pick-up|collection|locker
        |deliver|invoice|postal|postcode|zip$|area code|country code|meeting|webinar|conference|dial$|join$|door
        |gate$|lockbox|key box|wi-fi|wifi|wlan|network|pdf$|error|status code|exit code|source code|code review
        |commit|barcode|qr$|sort code|swift|tax$|product|course|dress code|appointment|receipt|table for|lock$
        |bank code|employee|application code|customer code|rabat|gutschein|aktions|bestell|buchung|flug|sendung
        |abhol|rechnung|tür$|türcode|fehler|besprechung|réduction|commande|colis|retrait|facture|réunion|porte$
        |descuento|cupón|pedido|vuelo|factura|seguimiento|desconto|cupom|rastre|reuni|sconto|ordine|prenotazion
        |spedizion|fattura|riunione|korting|boeking|reserver|factuur|zamówieni|rezerw|odbior|paczk|pocztow|faktur
        |slev|objedná|rezerv|bokning|bestill|ordre|alennus|varaus|tilaus|indirim|kupon|sipariş|kargo|diskon|pesanan
        |pemesanan|kode pos$|giảm giá|đơn hàng|đặt chỗ|đặt phòng|промо|скидк|заказ|брон|посылк|получени|конференц
        |ошибк|знижк|замовлен|خصم|حجز|شحن|رقم الطلب|קופון|הנחה|הזמנ|बुकिंग|ऑर्डर|कूपन|छूट|ส่วนลด|การจอง|คำสั่งซื้อ|ไปรษณีย์|พัสดุ
        |优惠|優惠|折扣|订单|訂單|预订|預訂|訂位|取件|会议|會議|クーポン|割引|注文|予約|会議|ミーティング|쿠폰|할인
        |주문|예약|회의""",
    WordRole.LABEL: """number|no$|nr$|id$|ref$|reference|ending|ending in|ending with|ends in|card$|case$|issue$|suite
        |box$|phone|tel$|fax$|call$|rfc$|iso$|version|build$|rs$|inr$|usd$|eur$|*nummer|numéro|numer$|číslo|nomor
        |hrb$|номер|رقم|מספר|संख्या|หมายเลข|号|號|번호""",
    WordRole.NOTHING: """linkedin|unicode|encode|decode|codec|in order|enterprise|entertain|no longer|joined|productiv
        |of course|social security|ignorant|initially|verified|confirmed|activated|bestätigt|confirmado""",
}
